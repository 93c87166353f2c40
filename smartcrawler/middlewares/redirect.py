"""Redirects by the Fetch and URL standards, to places that the crawl may go."""

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from smartcrawler.forms.safety import acts
from smartcrawler.middlewares.refusals import Declined, TooManyRedirects
from smartcrawler.pages.urls import Address, resolve

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Follows a redirect unless its target acts or fails 'may_follow', an optional test in the request's meta."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if request.meta.get("dont_redirect") or not is_redirect(response):
            return response
        target = redirect_target(response)
        if target is None:
            raise Declined("it redirects to no web address")
        if acts(target):
            raise Declined("it redirects to a link that acts")
        if (may_follow := request.meta.get("may_follow")) and not may_follow(target):
            raise Declined(f"it redirects to {target.site}", target.url)
        headers = response.headers.copy()
        headers["Location"] = target.url
        try:
            redirected = super().process_response(request, response.replace(headers=headers))
        except IgnoreRequest:
            raise TooManyRedirects from None
        # Scrapy escapes more of a URL than a browser does.
        return redirected.replace(url=target.url) if isinstance(redirected, Request) else response


def is_redirect(response: Response) -> bool:
    return response.status in _REDIRECT_STATUSES and "Location" in response.headers


def redirect_target(response: Response) -> Address | None:
    raw = response.headers.getlist("Location")[0]
    try:
        location = raw.decode()
    except UnicodeDecodeError:
        location = "".join(chr(byte) if byte < 0x80 else f"%{byte:02X}" for byte in raw)
    return resolve(location, response.url)
