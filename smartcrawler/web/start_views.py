"""The home page with its two ways in, by a topic and by addresses, and the look before collecting."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from smartcrawler.api.library import Data
from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import AlreadyRunningError, BadInputError, BusyError, NotFoundError, SmartCrawlerError
from smartcrawler.messages import as_sentence
from smartcrawler.table.columns import spread
from smartcrawler.web.control_views import back
from smartcrawler.web.parameters import text_in, typed_in
from smartcrawler.web.rendering import Pages
from smartcrawler.web.wording import ADDRESS_LABELS, TOPIC_LABELS

_DESCRIPTION = ("also", "exclude", "strike", "about")
_RUNNING = "Such a crawl is running for this topic. Wait for it to end, or open it below and stop it."
_NO_START = "No search provider is switched on, so give pages to start from, or set SMARTCRAWLER_PROVIDERS."


class StartViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages
        self._starting = Lock()
        self._last_started: object = None

    def home(self, request: Request) -> Response:
        """Show the home page. With a keyword, its forms are filled in with what is stored for that topic."""
        typed = {"keyword": text_in(request, "keyword")}
        given = typed | {"seeds": text_in(request, "seeds")}
        with suppress(NotFoundError, BadInputError):
            stored = self._library.last_arguments(typed["keyword"])
            typed |= {name: _as_typed(name, value) for name, value in stored.items()}
            typed["described"] = typed["keyword"]
        return self._home(request, typed=typed, listed=given)

    def start(self, request: Request, form: FormData) -> Response:
        typed = {name: typed_in(form, name) for name in TOPIC_LABELS}
        # An empty box clears a part of the description only if it has shown what was stored.
        clears = _DESCRIPTION if typed_in(form, "described") == typed["keyword"] else ()
        arguments = {name: text for name, text in typed.items() if name != "keyword" and (text or name in clears)}
        if typed["seeds"] or typed["like"] or self._library.can_locate(typed["keyword"]):
            problem = self._problem_in_starting("site_locator", typed["keyword"], arguments, TOPIC_LABELS)
        else:
            problem = _NO_START
        typed |= {"described": typed_in(form, "described"), "problem": problem}
        return self._home(request, typed=typed) if problem else back(form)

    def addresses(self, request: Request, form: FormData) -> Response:
        typed = {name: typed_in(form, name) for name in ADDRESS_LABELS}
        arguments = {"seeds": typed["seeds"], "scope": typed["scope"] or "all"}
        problem = "Addresses: give at least one."
        if typed["seeds"]:
            problem = self._problem_in_starting("surface", typed["keyword"], arguments, ADDRESS_LABELS)
        return self._home(request, listed=typed | {"problem": problem}) if problem else back(form)

    def preview(self, request: Request, form: FormData) -> Response:
        """Show at once that it is looking, and then what it has seen of the addresses or of the ticked sites."""
        typed, sites = {name: typed_in(form, name) for name in ADDRESS_LABELS}, list(map(str, form.getlist("site")))
        look: Callable[[], tuple[list[Data], list[str]]] = partial(
            self._library.preview_stored, typed["keyword"], sites
        )
        if "seeds" in form:
            look = partial(self._library.preview_addresses, typed["seeds"])
        start, end = self._pages.render_around(request, "preview.html", typed)

        def parts() -> Iterator[str]:
            yield start
            try:
                entries, warnings = look()
            except SmartCrawlerError as error:
                entries, warnings = [], [_explained(error, ADDRESS_LABELS)]
            samples = [entry | {"sample": list(map(_as_row, entry["sample"]))} for entry in entries]
            seen = {"entries": samples, "warnings": warnings, "sites": sites, "has_addresses": "seeds" in form}
            yield self._pages.render(request, "previewed.html", typed | seen) + end

        return StreamingResponse(parts(), media_type="text/html")

    def _problem_in_starting(self, spider: str, keyword: str, arguments: Data, labels: dict[str, str]) -> str:
        """Start a crawl. The same form again is a double click, and leads to the crawl that is running."""
        try:
            with self._starting:
                self._library.start(spider, keyword, **arguments)
                self._last_started = spider, keyword, arguments
        except AlreadyRunningError:
            if self._last_started == (spider, keyword, arguments):
                raise
            return _RUNNING
        except (BadInputError, BusyError) as error:
            return _explained(error, labels)
        return ""

    def _home(self, request: Request, typed: Data | None = None, listed: Data | None = None) -> Response:
        """`typed` is what stands in the form for a topic, and `listed` in that for addresses."""
        topics = [topic | self._library.runs(topic["keyword"]) for topic in self._library.topics()]
        forms = {"typed": typed or {}, "listed": listed or {}}
        status = 400 if any(form.get("problem") for form in forms.values()) else 200
        return self._pages.page(request, "home.html", forms | {"topics": topics, "labels": TOPIC_LABELS}, status)


def _as_row(record: Data) -> Data:
    """Spread a record's fields into columns, without one that only repeats its title."""
    cells = spread(record["data"])
    repeats = {name + ending for name in cells if cells[name] == record["title"] for ending in ("", " URL")}
    return record | {"data": {name: value for name, value in cells.items() if name not in repeats}}


def _as_typed(name: str, value: Any) -> str:
    return ("\n" if name == "seeds" else ", ").join(value) if isinstance(value, (list, tuple)) else str(value)


def _explained(error: SmartCrawlerError, labels: dict[str, str]) -> str:
    """Word an error for a form, with the form's labels in place of argument names."""
    return as_sentence(re.sub(r"^bad argument (\w+)", lambda name: labels.get(name[1], name[1]), str(error)))
