"""From Scrapy's responses and errors to pages and failures."""

from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from smartcrawler.middlewares.refusals import DECOMPRESSION_ERRORS, Blocked, Unreachable, is_too_large
from smartcrawler.pages.barriers import BARRIERS, Barrier, announces_challenge, barrier_on
from smartcrawler.pages.encoding import is_html
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address
from smartcrawler.ranking.events import Failure

_KEPT_HEADERS = ("content-type", "refresh", "x-robots-tag", "etag", "last-modified")


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def page_in(response: Response, address: Address) -> Page | None:
    """None unless the reply is HTML."""
    if "download_stopped" in response.flags or not is_html(response.body, header(response, "content-type")):
        return None
    headers = {name: header(response, name) for name in _KEPT_HEADERS if name in response.headers}
    headers["x-robots-tag"] = b"\n".join(response.headers.getlist("x-robots-tag")).decode("latin-1")
    return Page(address, response.body, headers)


def barrier_in(response: Response, page: Page | None, echo: str = "") -> Barrier | None:
    """The step that the reply asks of a person, whatever its status."""
    if announces_challenge(response.headers):
        return "challenge"
    return barrier_on(page, echo) if page else None


def failure_of_reply(response: Response, page: Page | None, echo: str = "") -> tuple[Failure, str] | None:
    """The barrier or the status for which a reply is not to be read, and how to tell the user."""
    if barrier := barrier_in(response, page, echo):
        return barrier, BARRIERS[barrier]
    if failure := failure_of_status(response.status):
        return failure, f"status {response.status}"
    return None


def failure_of_status(status: int) -> Failure | None:
    if status < 300:
        return None
    if status in (401, 403, 451):
        return "refused"
    return "failed" if status >= 500 or status in (408, 429) else "missing"


def is_undecodable(error: BaseException) -> bool:
    """Whether a body's compression was broken, or hid more than the size limit."""
    return isinstance(error, DECOMPRESSION_ERRORS) or (isinstance(error, IgnoreRequest) and is_too_large(error))


def failure_of_error(error: BaseException) -> Failure:
    if isinstance(error, Blocked):
        return "blocked"
    is_by_choice = isinstance(error, (IgnoreRequest, DownloadCancelledError)) and not isinstance(error, Unreachable)
    return "skipped" if is_by_choice else "failed"
