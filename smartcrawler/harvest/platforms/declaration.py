"""The keys of a platform's TOML file, and their checks. docs/platforms.md explains each."""

import re
import tomllib
from collections.abc import Iterator
from string import Formatter
from typing import Annotated, Any, Literal, Self

import jmespath
from lxml import etree
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from smartcrawler.errors import BadInputError
from smartcrawler.harvest.paginators import Cursor, NextLink, Offset, PageNumber
from smartcrawler.harvest.platforms.base import Signs


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Detection(_Table):
    url: str = ""
    when: str = ""
    each: str = ""
    variables: dict[str, str] = {}
    next: str = ""


class PageSize(_Table):
    param: str
    sizes: Annotated[list[Annotated[int, Field(gt=0)]], Field(min_length=1)]


class Filters(_Table):
    names: list[str] = []
    param: str = ""
    value: str = "{value}"


class Changes(_Table):
    param: str
    value: str
    overlap_hours: float = 24


class Request(_Table):
    url: str
    collection: str = ""
    query: str = ""
    syntax: Literal["plain", "lucene"] = "plain"
    params: dict[str, str] = {}
    params_for_all: dict[str, str] = {}
    page_size: PageSize | None = None
    filters: Filters = Filters()
    changes: Changes | None = None


class ReplyParts(_Table):
    records: str
    total: str = ""
    total_header: str = ""
    page_count_header: str = ""
    is_past_the_end: str = ""


class RecordParts(_Table):
    id: str = ""
    url: str = ""
    url_template: str = ""
    fields: dict[str, str] = {}
    more: list[str] | None = None
    hidden: str = ""


class Declaration(_Table):
    title: str
    rank: int = 50
    format: Literal["json", "xml"] = "json"
    namespaces: dict[str, str] = {}
    lists_pages: bool = False
    signs: Signs = Signs()
    detect: Annotated[list[Detection], Field(min_length=1)]
    request: Request
    paginator: Annotated[Offset | PageNumber | NextLink | Cursor, Field(discriminator="type")] | None = None
    reply: ReplyParts
    record: RecordParts = RecordParts()

    def select(self, path: str, node: Any) -> Any:
        """Return what a path selects: a JSON value, or for XPath a list, a text, a number or a truth value."""
        if not path:
            return None
        if self.format == "xml":
            return node.xpath(path, namespaces=self.namespaces)
        try:
            return jmespath.search(path, node)
        except jmespath.exceptions.JMESPathTypeError:  # the reply has another shape here
            return None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, path in self._paths():
            try:
                self.select(path, etree.Element("sample") if self.format == "xml" else {})
            except (ValueError, etree.XPathError) as error:
                language = "XPath" if self.format == "xml" else "JMESPath"
                raise ValueError(f"{key}: {path!r} is no {language} ({str(error).splitlines()[0]})") from None
        for key, pattern in self._patterns():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{key}: {pattern!r} is no regular expression ({error})") from None
        for key, template, known in self._templates():
            if unknown := {name for _, name, _, _ in Formatter().parse(template) if name is not None} - known:
                raise ValueError(f"{key}: {{{min(unknown)}}} is not known; there are {', '.join(sorted(known))}")
        if any(not (rule.url or rule.when) for rule in self.detect):
            raise ValueError("detect: a rule needs url or when, or it would take every reply")
        return self

    def _paths(self) -> Iterator[tuple[str, str]]:
        for rule in self.detect:
            yield from (("detect.when", rule.when), ("detect.each", rule.each))
            yield from ((f"detect.variables.{name}", path) for name, path in rule.variables.items())
        yield "paginator.path", getattr(self.paginator, "path", "")
        yield from ((f"reply.{name}", getattr(self.reply, name)) for name in ("records", "total", "is_past_the_end"))
        yield from (("record.id", self.record.id), ("record.url", self.record.url))
        yield from ((f"record.fields.{name}", path) for name, path in self.record.fields.items())
        yield from (("record.more", path) for path in self.record.more or ())

    def _patterns(self) -> Iterator[tuple[str, str]]:
        signs = self.signs
        own = (signs.url, signs.label, signs.tag, *signs.software, *(signs.describe_at or ())[:1])
        yield from (("signs", pattern) for pattern in own)
        yield from (("detect.url", rule.url) for rule in self.detect)
        yield "record.hidden", self.record.hidden

    def _templates(self) -> Iterator[tuple[str, str, set[str]]]:
        request = self.request
        for rule in self.detect:
            known = {"url", *re.compile(rule.url).groupindex, *rule.variables}
            yield "detect.next", rule.next, known
            if not rule.next:
                yield from (("request.url", request.url, known), ("request.collection", request.collection, known))
                yield "record.url_template", self.record.url_template, known | {"value"}
        yield "request.filters.value", request.filters.value, {"name", "value"}
        yield "request.changes.value", request.changes.value if request.changes else "", {"since"}


def read_declaration(file_name: str, text: str) -> Declaration:
    """Read a platform's file. Raises BadInputError, which names each key that is wrong."""
    try:
        return Declaration.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{file_name} is not TOML: {error}") from None
    except ValidationError as error:
        raise BadInputError(f"{file_name}: {'; '.join(map(_told, error.errors()))}") from None


def _told(mistake: Any) -> str:
    key = ".".join(part for part in mistake["loc"] if isinstance(part, str))
    if mistake["type"].startswith(("extra", "unexpected")):
        return f"there is no key {key}"
    if mistake["type"].startswith("missing"):
        return f"{key} is missing"
    if mistake["type"] == "union_tag_invalid":
        return f"{key}.type has to be one of {mistake['ctx']['expected_tags']}"
    if mistake["type"] == "list_type" and isinstance(mistake["input"], dict):
        return f"{key} is a list of tables, so write [[{key}]]"
    return ": ".join(filter(None, [key, mistake["msg"].removeprefix("Value error, ")]))
