"""Which of a script's requests only read. A POST has to show that it is a search or a list."""

import json
import re
from urllib.parse import unquote

from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import own_name, parameters_of
from smartcrawler.forms.safety import calls_itself_search
from smartcrawler.pages.traps import is_harmless
from smartcrawler.pages.urls import Address, parameters, resolve
from smartcrawler.pages.words import spelled_out

_WRITES = re.compile(
    r"\b(?:saved?|create|update|insert|add|put|set|edit|delete|remove|clear|reset|store|write|submit|send|upload|import"
    r"|(?:un)?subscribe|register|log ?(?:in|out)|sign ?(?:in|up)|like|vote|rate|mark|toggle|accept|agree|consent"
    r"|reindex|rebuild|speichern|enregistrer|guardar)\b"
)
_COUNTS = re.compile(
    r"\b(?:track|tracking|tracker|log|logging|beacon|collect|counter|increment|incr|bump|analytics|telemetry|metrics"
    r"|pixel|ping|heartbeat|impression|click|page ?views?|visit|matomo|piwik|rum)\b"
    r"|\b(?:count|record|register) (?:views?|hits?|visits?|search|query)\b"
)
# Nouns that may be a catalogue's subject, as in /events/search, but are written to when they end the address.
_WRITTEN_TO = re.compile(
    r"\b(?:events?|logs|stats?|statistics|views?|hit|count|history|recent|searches|alerts?|sessions?|tokens?|cart"
    r"|comments?|feedback|messages?|orders?|favou?rites?|bookmarks?|preferences|settings|reports?"
    r"|holds?|reservations?|bookings?|(?:watch|wish|reading) ?lists?|subscriptions?|notifications?|exports?|doc|bulk)$"
)
_LISTS = re.compile(
    r"\b(?:msearch|quer(?:y|ies)|list(?:ing|s)?|browse|results|select|filter(?:ed)?|facets?|get|fetch|load|paged?"
    r"|data ?tables?)\b"
)
_NAMES_OPERATION = re.compile(r"action|op|operation(?: name)?|method|cmd|command|task|do|func(?:tion)?|route")
_TELLS_OR_WRITES = re.compile(
    r"events?(?: (?:name|type))?|e ?mail|passw(?:or)?d|message|comment|referr?er|user agent|screen|duration"
    r"|(?:visitor|anonymous) id|save|subscribe|notify"
)
_SIGNS = (
    re.compile(r"q|query|(?:search|find)\b.*|.*\bsearch|keywords?|terms?|text|such\w+|recherche"),
    re.compile(r"(?:\w+ )?(?:paged?(?: (?:no|num|number|index))?|offset|start|from|skip|cursor|after)"),
    re.compile(r"(?:\w+ )?(?:limit|size|rows|length|per page|take|first|top|max results)"),
    re.compile(r"(?:sort|order|filter|facet|aggs|aggregations)\w*\b.*"),
)
_GRAPHQL_START = re.compile(r"\s*(?:(?:query|mutation|subscription|fragment)\b[^{]*)?\{\s*[\w.]")
_GRAPHQL_NOISE = re.compile(r'""".*?"""|"(?:[^"\\]|\\.)*"|#[^\n]*', re.S)
_GRAPHQL_TEXT = re.compile(r'"(?:query|mutation)"\s*:\s*"((?:[^"\\]|\\.)*)"')


def why_not_a_read(request: Submission) -> str | None:
    """Why a script's request is not to be sent, if there is a reason.

    >>> why_not_a_read(Submission("POST", "http://a.org/api/search", b'{"q": "owl"}', "application/json"))
    >>> why_not_a_read(Submission("POST", "http://a.org/api/search-log", b'{"q": "owl"}', "application/json"))
    'it could write or count'
    """
    address = resolve(request.url, "about:blank")
    if address is None or request.method not in ("GET", "POST") or not is_harmless(address):
        return "it could change something"
    sent = parameters_of(request)
    operations = [spelled_out(value) for name, value in sent.items() if _is_operation(name)]
    if documents := _graphql_in(request):
        return None if all(map(_is_graphql_read, documents)) else "it is a GraphQL operation that could write"
    if request.method == "GET":
        return "it could count" if any(map(_COUNTS.search, [_last_segment(address), *operations])) else None
    names = [spelled_out(unquote(address.path)), *operations]
    if any(_WRITES.search(name) or _COUNTS.search(name) or _WRITTEN_TO.search(name) for name in names):
        return "it could write or count"
    return None if _is_search(sent, [_last_segment(address), *operations]) else "it is a POST, and not clearly a search"


def _is_operation(name: str) -> bool:
    return name.count("/") <= 2 and _NAMES_OPERATION.fullmatch(spelled_out(own_name(name))) is not None


def _last_segment(address: Address) -> str:
    return spelled_out(re.sub(r"\.\w+$", "", unquote(address.path).rstrip("/").rpartition("/")[2]))


def _is_search(sent: dict[str, str], names: list[str]) -> bool:
    """It takes two signs: a name that says so, a query, a place in a list, a page size, or an order or a filter."""
    filled = {name: value for name, value in sent.items() if value not in ("", "false", "0")}
    outer = (spelled_out(own_name(name)) for name in filled if name.count("/") <= 1)
    if any(map(_TELLS_OR_WRITES.fullmatch, outer)) or any(
        "persistedQuery" in name or "events/" in name for name in sent
    ):
        return False
    # A page's path under the name 'page' is what a counter sends.
    keys = {spelled_out(key) for name, value in sent.items() if "/" not in value for key in name.split("/")}
    signs = sum(any(map(sign.fullmatch, keys)) for sign in _SIGNS)
    return signs + any(map(_LISTS.search, names)) + 2 * any(map(calls_itself_search, names)) >= 2


def _graphql_in(request: Submission) -> list[str]:
    body = request.body.decode(errors="replace")
    given = [parameters(encoded).get("query", "") for encoded in (request.url, f"?{body}")]
    given += [_unescaped(text) for text in _GRAPHQL_TEXT.findall(body)]
    bare = (_GRAPHQL_NOISE.sub(" ", text) for text in (body, *given))
    return [text for text in bare if _GRAPHQL_START.match(text)]


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"', strict=False))
    except ValueError:
        return text


def _is_graphql_read(document: str) -> bool:
    """It holds only queries, and neither their names nor their outermost fields speak of writing."""
    outer, depth = ["", ""], 0
    for token in re.findall(r"[{}()]|\w+", document):
        depth += (token in "{(") - (token in "})")
        if 0 <= depth <= 1:
            outer[depth] += f" {spelled_out(token)}"
    names = " ".join(outer)
    return not (re.search(r"\b(?:mutation|subscription)\b", outer[0]) or _WRITES.search(names) or _COUNTS.search(names))
