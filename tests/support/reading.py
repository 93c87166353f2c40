"""Pages and forms from bits of HTML, with no crawl."""

from smartcrawler.forms.detection import detect_forms
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate

URL = "http://example.org/dir/page"


def read(html, url=URL, **headers):
    given = {"content-type": "text/html; charset=utf-8"} if isinstance(html, str) else {}
    given |= {name.replace("_", "-"): value for name, value in headers.items()}
    return Page(locate(url), html.encode(errors="replace") if isinstance(html, str) else html, given)


def forms_in(html, url=URL):
    return detect_forms(read(html, url))
