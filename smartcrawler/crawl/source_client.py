"""Sending a source's tasks, and handing it the replies."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.responses import barrier_in, page_in
from smartcrawler.middlewares.refusals import Forbidden, explain
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate, locate_with_route
from smartcrawler.surfacing.html import page_hints
from smartcrawler.surfacing.html.result_lists import Source, Task
from smartcrawler.surfacing.html.rows import Result

_STALE_TOKEN = (400, 403, 409, 419, 422, 440, 500)


def task_request(task: Task, callback: Callable[..., Any] = NO_CALLBACK) -> Request:
    """The request as a browser would send it from the form's page, which CSRF checks look for."""
    method, url, body, content_type = task.submission
    page = locate(task.source.session.form.url)
    headers = {} if task.kind == "form" else {"Referer": page.url}
    if method == "POST":
        headers |= {"Content-Type": content_type, "Origin": page.origin}
    meta = {"verbatim_url": True, "dont_cache": True, "max_retry_times": 1}
    return Request(url.partition("#")[0], callback, method, headers, body, meta=meta)


class ReplyReader:
    """Renders a source's replies once it has proved to list its results by script."""

    def __init__(self, renderer: Renderer, mode: str) -> None:
        self._renderer, self._mode = renderer, mode
        self._nonsense: dict[Source, tuple[Task, Page, Response]] = {}

    async def read(self, task: Task, response: Response) -> list[tuple[str, Result]]:
        """The reply's new records, with their ids."""
        source = task.source
        source.requests += 1
        url = response.url if "redirect_times" in response.meta else task.submission.url
        page = page_in(response, locate_with_route(url))
        if _stops_at(source, barrier_in(response, page, task.query)):
            return []
        # Some sites answer a search that matches nothing with 404.
        if response.status >= 300 and not (response.status == 404 and page and task.kind != "form"):
            self._take_refusal(task, response.status, page)
            return []
        source.has_answered |= response.status < 300 and task.kind != "form"
        if page and task.kind == "form" and self._mode != "never" and not source.see_form_page(page):
            page = await self._rendered(source, page, response) or page
        elif page and task.kind != "form":
            page = await self._as_seen(task, page, response)
        return [] if source.stop_reason else source.take(task, page, response.body)

    def fail(self, task: Task, error: BaseException) -> None:
        if isinstance(error, Forbidden) and not (task.listing and task.source.planner.lexicon.records):
            task.source.stop("robots")
        else:
            task.source.fail(task, explain(error))

    def _take_refusal(self, task: Task, status: int, page: Page | None) -> None:
        if (
            access_barrier := "login"
            if status == 401
            else page and status in (403, 429, 503) and page_hints.access_barrier(page)
        ):
            task.source.stop(access_barrier)
        elif task.kind == "form" and status in (404, 410):
            task.source.stop("form_gone")
        else:
            task.source.fail(task, f"status {status}", may_be_stale=status in _STALE_TOKEN)

    async def _as_seen(self, task: Task, page: Page, response: Response) -> Page:
        source = task.source
        if self._mode == "always" or source.is_rendered:
            rendered = await self._rendered(source, page, response)
            if rendered is None and source.is_rendered and not source.stop_reason:
                source.stop("unfinished" if self._renderer.is_available and self._mode != "never" else "needs_browser")
            return rendered or page
        if task.kind == "nonsense":
            self._nonsense[source] = (task, page, response)
        elif source in self._nonsense and source.wants_render_trial(task, page):
            return await self._try_rendering(task, page, response)
        elif source.planner.lexicon.records:
            self._nonsense.pop(source, None)
        return page

    async def _try_rendering(self, task: Task, page: Page, response: Response) -> Page:
        source = task.source
        rendered = await self._rendered(source, page, response)
        if rendered is None and (self._mode == "never" or not self._renderer.is_available):
            source.may_need_browser = True
        if rendered and rendered.text != page.text:
            nonsense, blank, blank_response = self._nonsense[source]
            if rendered_blank := await self._rendered(source, blank, blank_response):
                source.use_rendering(rendered_blank, nonsense.query)
                return rendered
        return page

    async def _rendered(self, source: Source, page: Page, response: Response) -> Page | None:
        rendering = None if self._mode == "never" else await self._renderer.render(page, response, as_list=True)
        if rendering is None or _stops_at(source, rendering.barrier) or rendering.was_cut_short:
            return None
        return rendering.page


def _stops_at(source: Source, barrier: Barrier | None) -> bool:
    if barrier:
        source.stop("captcha" if barrier == "challenge" else "terms")
    return barrier is not None
