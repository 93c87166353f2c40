"""The home page, and the forms that start, stop and steer crawls."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import AlreadyRunningError, BadInputError, BusyError, NotFoundError, SmartCrawlerError
from smartcrawler.messages import as_sentence
from smartcrawler.options.inputs.verdicts import Word
from smartcrawler.pages.text import clean
from smartcrawler.web.parameters import form_in, text_in
from smartcrawler.web.rendering import Pages, path
from smartcrawler.web.wording import TOPIC_LABELS

Action = Callable[[Request, FormData], Response]

_VERDICTS: dict[str, Word | None] = {"accept": "accepted", "reject": "rejected", "clear": "cleared", "annotate": None}
_DESCRIPTION = ("also", "exclude", "strike", "about")
_OWN_PAGE = re.compile(r"/(?:crawl|sites?|records)\?[!-~]*")


def controlling(action: Action) -> Callable[[Request], Awaitable[Response]]:
    """Wrap an action as the endpoint of a form that only the holder of the token may send."""

    async def endpoint(request: Request) -> Response:
        if not request.state.may_control:
            raise HTTPException(403, "That takes the token. Open the address that the server printed when it started.")
        return await asyncio.to_thread(action, request, await form_in(request))

    return endpoint


class ControlViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def home(self, request: Request) -> Response:
        """Show the home page. With a keyword, the crawl form is filled in with what is stored for it."""
        typed = {"keyword": text_in(request, "keyword")}
        with suppress(NotFoundError, BadInputError):
            stored = self._library.last_arguments(typed["keyword"])
            typed |= {name: _as_typed(name, value) for name, value in stored.items()}
            typed["described"] = typed["keyword"]
        return self._home(request, typed)

    def start(self, request: Request, form: FormData) -> Response:
        typed = {name: _text(form, name) for name in TOPIC_LABELS}
        # An empty box clears a part of the description only if it has shown what was stored.
        clears = _DESCRIPTION if _text(form, "described") == typed["keyword"] else ()
        arguments = {name: text for name, text in typed.items() if name != "keyword" and (text or name in clears)}
        try:
            self._library.start("site_locator", typed["keyword"], **arguments)
        except (BadInputError, BusyError) as error:
            return self._home(request, typed | {"described": _text(form, "described")}, _explained(error))
        return RedirectResponse(path("/crawl", keyword=typed["keyword"]), 303)

    def stop(self, request: Request, form: FormData) -> Response:
        self._library.job(_job_in(form)).stop(timeout=0)
        return _back(form)

    def resume(self, request: Request, form: FormData) -> Response:
        with suppress(AlreadyRunningError):
            self._library.resume(_text(form, "keyword"), _job_in(form))
        return _back(form)

    def collect(self, request: Request, form: FormData) -> Response:
        sites = None if "all" in form else form.getlist("site")
        if sites == []:
            raise HTTPException(400, "Tick the databases whose records you want.")
        self._library.start("surface", _text(form, "keyword"), sites=sites, queries=_text(form, "queries") or None)
        return _back(form)

    def vet(self, request: Request, form: FormData) -> Response:
        site, verdict = _text(form, "site"), _text(form, "verdict")
        note = _text(form, "note") if "note" in form else None
        if verdict not in _VERDICTS:
            raise HTTPException(400, "The verdict must be accept, reject, clear or annotate.")
        shown_at = _text(form, "vetted_at") if "vetted_at" in form else None
        stored = self._library.vet_as_shown(_text(form, "keyword"), site, _VERDICTS[verdict], note, shown_at)
        if stored["is_outdated"]:
            now = f"{stored['verdict'] or 'without a verdict'}" + (f" ({stored['note']})" if stored["note"] else "")
            raise HTTPException(409, f"{stored['site']} has changed since that page was shown, and stays {now}.")
        return _back(form)

    def _home(self, request: Request, typed: dict[str, str], problem: str = "") -> Response:
        topics = [topic | self._library.runs(topic["keyword"]) for topic in self._library.topics()]
        data = {"topics": topics, "typed": typed, "labels": TOPIC_LABELS, "problem": problem}
        return self._pages.page(request, "home.html", data, 400 if problem else 200)


def _text(form: FormData, name: str) -> str:
    """Return a form field's cleaned text. Line breaks stay, since they may separate seeds or queries."""
    return "\n".join(filter(None, map(clean, str(form.get(name, "")).splitlines())))


def _as_typed(name: str, value: Any) -> str:
    return ("\n" if name == "seeds" else ", ").join(value) if isinstance(value, (list, tuple)) else str(value)


def _explained(error: SmartCrawlerError) -> str:
    """Word an error for the crawl form, with the form's labels in place of argument names."""
    if isinstance(error, AlreadyRunningError):
        return "A crawl for this topic is running. Open it below, and stop it if you want to change it."
    return as_sentence(re.sub(r"^bad argument (\w+)", lambda name: TOPIC_LABELS.get(name[1], name[1]), str(error)))


def _job_in(form: FormData) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", job := _text(form, "job")):
        raise HTTPException(400, "The job must be a number.")
    return int(job)


def _back(form: FormData) -> Response:
    back = _text(form, "back")
    return RedirectResponse(back if _OWN_PAGE.fullmatch(back) else path("/crawl", keyword=_text(form, "keyword")), 303)
