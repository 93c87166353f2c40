"""The values that a request sends, however deeply they are encoded, and the same request with others.

A parameter in a URL or a form's body has its own name. One inside JSON, GraphQL or an encoded value is named
by its path, as in '/requests/0/params/page'.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from smartcrawler.forms.model import Submission

_ENCODED = re.compile(r"[\w%.\[\]-]+=[^&\s]*(?:&[\w%.\[\]-]+=[^&\s]*)+")
_GRAPHQL = re.compile(r"\s*(?:(?:query|fragment)\b[^{]*)?\{\s*\w")
_ARGUMENT = re.compile(r'(\$?\w+)(\s*:\s*)(\d+\b|null\b|"(?:[^"\\]|\\.)*")')
_PART = re.compile(r'(; name="([^"]*)"\r\n\r\n)(.*?)(?=\r\n--)', re.S)
_MAX_NESTING = 20


def parameters_of(request: Submission) -> dict[str, str]:
    """Return every value that the request sends, by its name or its path.

    >>> parameters_of(Submission("POST", "/s?v=2", b'{"lists": [{"params": "q=owl&page=0"}]}', "application/json"))
    {'v': '2', '/lists/0/params/q': 'owl', '/lists/0/params/page': '0'}
    """
    editor = _Editor({})
    editor.request(request)
    return editor.seen


def with_parameters(request: Submission, values: Mapping[str, str]) -> Submission:
    """Return the request with these values changed. A value that it lacks is added, by its path or else to the URL.

    >>> with_parameters(Submission("POST", "/s", b'{"size": 10}'), {"/size": "50", "/q": "owl", "v": "2"})[1:3]
    ('/s?v=2', b'{"size":50,"q":"owl"}')
    """
    return _Editor(values).request(request)


def own_name(name: str) -> str:
    """Return a parameter's name without its path."""
    return name.rpartition("/")[2]


def beside(name: str, other: str) -> str:
    """Return the name that a parameter would have next to another one."""
    return "".join(other.rpartition("/")[:2]) + name


class _Editor:
    """A visitor that notes and replaces a request's values. What it does not change keeps its spelling."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.seen: dict[str, str] = {}
        self._values = values

    def request(self, request: Submission) -> Submission:
        start, _, query = request.url.partition("#")[0].partition("?")
        query, body = self._pairs(query, ""), self._body(request)
        added = (f"{quote_plus(name)}={quote_plus(value)}" for name, value in self._missing("").items())
        query = "&".join(filter(None, [query, *added]))
        return request._replace(url=f"{start}?{query}" if query else start, body=body)

    def _body(self, request: Submission) -> bytes:
        text = request.body.decode(errors="surrogateescape")
        if "multipart" in request.content_type:
            text = _PART.sub(lambda part: part[1] + self._text(part[3], part[2]), text)
        elif text.lstrip().startswith(("{", "[")):
            text = self._text(text, "")
        elif "urlencoded" in request.content_type:
            text = self._pairs(text, "")
        return text.encode(errors="surrogateescape")

    def _pairs(self, encoded: str, prefix: str) -> str:
        pairs = []
        for pair in filter(None, encoded.split("&")):
            key, _, given = pair.partition("=")
            name, value = (unquote_plus(part, errors="backslashreplace") for part in (key, given))
            changed = self._text(value, prefix + name)
            pairs.append(pair if changed == value else f"{key}={quote_plus(changed)}")
        added = self._missing(prefix) if prefix else {}
        return "&".join([*pairs, *(f"{quote_plus(name)}={quote_plus(value)}" for name, value in added.items())])

    def _text(self, text: str, name: str) -> str:
        if name.count("/") < _MAX_NESTING and name not in self._values:
            if (documents := _json_in(text)) is not None:
                return self._documents(documents, text, name)
            if _GRAPHQL.match(text):
                return _ARGUMENT.sub(lambda argument: self._argument(argument, name), text)
            if _ENCODED.fullmatch(text):
                return self._pairs(text, f"{name}/")
        is_first = name not in self.seen
        self.seen.setdefault(name, text)
        return self._values.get(name, text) if is_first else text

    def _documents(self, documents: list[Any], text: str, name: str) -> str:
        """Edit the JSON documents in a text, of which JSON Lines has several."""
        is_one = len(documents) == 1
        changed = [self._json(documents[0], name)] if is_one else self._json(documents, name)
        if changed == documents:
            return text
        lines = (json.dumps(document, separators=(",", ":")) for document in changed)
        return "\n".join(lines) + ("" if is_one else "\n")

    def _argument(self, argument: re.Match[str], name: str) -> str:
        with suppress(ValueError):
            value = json.loads(argument[3])
            if (changed := self._json(value, f"{name}/{argument[1]}")) != value:
                return argument[1] + argument[2] + json.dumps(changed)
        return argument[0]

    def _json(self, value: Any, name: str) -> Any:
        if isinstance(value, str):
            return self._text(value, name)
        if isinstance(value, list) and name.count("/") < _MAX_NESTING:
            return [self._json(member, f"{name}/{number}") for number, member in enumerate(value)]
        if isinstance(value, dict) and name.count("/") < _MAX_NESTING:
            members = {key: self._json(member, f"{name}/{key}") for key, member in value.items()}
            return members | {key: _typed(text) for key, text in self._missing(f"{name}/").items()}
        self.seen[name] = "" if value is None else json.dumps(value)
        return _typed(self._values[name]) if name in self._values else value

    def _missing(self, prefix: str) -> dict[str, str]:
        wanted = ((name, value) for name, value in self._values.items() if name not in self.seen)
        return {own_name(name): value for name, value in wanted if name == prefix + own_name(name)}


def _json_in(text: str) -> list[Any] | None:
    for lines in ([text], text.splitlines()) if text.lstrip().startswith(("{", "[")) else ():
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in lines if line.strip()]
    return None


def _typed(text: str) -> int | str:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) else text
