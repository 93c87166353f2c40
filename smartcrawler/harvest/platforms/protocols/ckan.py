"""CKAN's action API."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from smartcrawler.forms.model import PLACEHOLDER, Form, Submission
from smartcrawler.forms.parameters import with_parameters
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.json.hits import objects_in, parse_json, whole_number
from smartcrawler.harvest.platforms.protocols.dialect import Description, Dialect, Document, endpoint, not_its_own
from smartcrawler.harvest.platforms.protocols.records import files_with_formats, record_of
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.fields import Pair, as_list, plain
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import parameters, resolve

_ACTION = re.compile(r"/api(?:/3)?/action/\w+/?$")
_SOLR_SIGNS = re.compile(r'([-+&|!(){}\[\]^"~*?:\\/]|\b(?=(?:AND|OR|NOT)\b))')
_FILTERS = ("organization", "groups", "tags", "res_format", "license_id", "author")
_NAMED = {"tags": "name", "groups": "title", "organization": "title"}
_INTERNAL = re.compile(r"num_\w+|\w*(?:user|revision)_id|owner_org|private|state|isopen|relationships_\w+|tracking_\w+")
_INDEXING = timedelta(hours=1)  # for which a change may wait to be found; guessed


def detect(document: Document) -> Description | None:
    action = _ACTION.search(document.url.partition("?")[0])
    if not (action and isinstance(document.json, dict) and document.json.get("success") is True):
        return None
    root = document.url[: action.start()]
    url = f"{root}/api/3/action/package_search?q={PLACEHOLDER}"
    return Description([endpoint("ckan", document, url, criteria=_FILTERS, root=root)])


class Ckan(Dialect):
    page_sizes = (1000, 100, 10)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.lists_changes = True

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        """In the usual order, by the last change, a change during the harvest would hide a record."""
        filters = [f'+{name}:"{_escaped(value)}"' for name, value in values.items()]
        filters += [f"+metadata_modified:[{since - _INDEXING:%Y-%m-%dT%H:%M:%SZ} TO *]"] if since else []
        asked = {"rows": str(self._page_sizes[0]), "start": "0"} | ({} if query else {"sort": "id asc"})
        asked |= {"fq": " ".join(filters)} if filters else {}
        return with_parameters(self.form.submit(_escaped(query)), asked)

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        answer = next(iter(objects_in([parse_json(reply.body)])), {}).get("result")
        if not isinstance(answer, dict) or (total := whole_number(answer.get("count"))) is None:
            raise not_its_own(reply, "CKAN's")
        results = [self._result(package) for package in objects_in(answer.get("results"))]
        start = int(parameters(request.url)["start"]) + len(results)
        following = [with_parameters(request, {"start": str(start)})] if results and start < total else []
        return ResultPage(results, Total(total), Turn(following, is_stated=True))

    def _result(self, package: dict[str, Any]) -> Result:
        name = quote(str(package.get("name") or package.get("id")), safe="")
        address = resolve(f"{self.form.interface['root']}/dataset/{name}", "about:blank")
        return record_of(_values(package), str(package.get("id") or name), address, sent=package)


def _escaped(text: str) -> str:
    return _SOLR_SIGNS.sub(r"\\\1", text)


def _values(package: dict[str, Any]) -> Iterator[Pair]:
    """What a person reads of a dataset."""
    for name, value in package.items():
        if name in _NAMED:
            members = objects_in(as_list(value))
            yield from ((name, plain(each.get(_NAMED[name]) or each.get("name"))) for each in members)
        elif name == "resources":
            yield from files_with_formats((each.get("url"), each.get("format")) for each in objects_in(value))
        elif name == "extras":
            yield from ((str(extra.get("key")), plain(extra.get("value"))) for extra in objects_in(value))
        elif not _INTERNAL.fullmatch(name):
            yield name, plain(value) if isinstance(value, str) else value
