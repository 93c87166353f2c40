"""The forms that steer a topic's crawls, give verdicts and delete."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import AlreadyRunningError
from smartcrawler.options.inputs.verdicts import Word
from smartcrawler.web.parameters import form_in, name_in, require_owner, sites_in, typed_in
from smartcrawler.web.rendering import Pages, path

Action = Callable[[Request, FormData], Response]

_VERDICTS: dict[str, Word | None] = {"accept": "accepted", "reject": "rejected", "clear": "cleared", "annotate": None}
_OWN_PAGE = re.compile(r"/(?:crawl|sites?|records|files)\?[!-~]*")


def controlling(action: Action) -> Callable[[Request], Awaitable[Response]]:
    """Wrap an action as the endpoint of a form that only the holder of the token may send."""

    async def endpoint(request: Request) -> Response:
        require_owner(request)
        form = await form_in(request)
        try:
            return await asyncio.to_thread(action, request, form)
        except AlreadyRunningError:  # as after a double click
            return RedirectResponse(path("/crawl", keyword=typed_in(form, "keyword"), busy=1), 303)

    return endpoint


def back(form: FormData) -> Response:
    """Lead to the page that a form has stood on, or else to its topic."""
    given, topic = typed_in(form, "back"), path("/crawl", keyword=typed_in(form, "keyword"))
    return RedirectResponse(given if _OWN_PAGE.fullmatch(given) else topic, 303)


class ControlViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def stop(self, request: Request, form: FormData) -> Response:
        self._library.job(_job_in(form)).stop(timeout=0)
        return back(form)

    def resume(self, request: Request, form: FormData) -> Response:
        self._library.resume(typed_in(form, "keyword"), _job_in(form))
        return back(form)

    def collect(self, request: Request, form: FormData) -> Response:
        sites = None if "all" in form else list(map(str, form.getlist("site")))
        scope, queries = (typed_in(form, name) or None for name in ("scope", "queries"))
        self._library.collect(typed_in(form, "keyword"), sites, scope, queries)
        return back(form)

    def update(self, request: Request, form: FormData) -> Response:
        self._library.update(typed_in(form, "keyword"))
        return back(form)

    def vet(self, request: Request, form: FormData) -> Response:
        site, verdict = typed_in(form, "site"), typed_in(form, "verdict")
        note = typed_in(form, "note") if "note" in form else None
        if verdict not in _VERDICTS:
            raise HTTPException(400, "The verdict must be accept, reject, clear or annotate.")
        shown_at = typed_in(form, "vetted_at") if "vetted_at" in form else None
        stored = self._library.vet_as_shown(typed_in(form, "keyword"), site, _VERDICTS[verdict], note, shown_at)
        if stored["is_outdated"] and not _is_as_asked(stored, verdict, note):
            now = f"{stored['verdict'] or 'without a verdict'}" + (f" ({stored['note']})" if stored["note"] else "")
            raise HTTPException(409, f"{stored['site']} has changed since that page was shown, and stays {now}.")
        return back(form)

    def ask_to_delete(self, request: Request) -> Response:
        require_owner(request)
        sites = sites_in(request)
        going = self._library.delete(name_in(request, "keyword"), site=sites or None, dry_run=True)
        return self._pages.page(request, "delete.html", {"keyword": going["keyword"], "going": going, "sites": sites})

    def delete(self, request: Request, form: FormData) -> Response:
        keyword, sites = typed_in(form, "keyword"), list(map(str, form.getlist("site")))
        self._library.delete(keyword, site=sites or None)
        return RedirectResponse(
            path("/crawl", keyword=keyword, deleted=sites) if sites else path("/", deleted=keyword), 303
        )


def _is_as_asked(stored: dict[str, Any], verdict: str, note: str | None) -> bool:
    """Whether a form has been sent before, as by a double click."""
    has_verdict = verdict == "annotate" or (stored["verdict"] or "cleared") == _VERDICTS[verdict]
    return has_verdict and (stored["note"] or "") == (note or "")


def _job_in(form: FormData) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", job := typed_in(form, "job")):
        raise HTTPException(400, "The job must be a number.")
    return int(job)
