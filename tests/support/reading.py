"""Pages and forms from bits of HTML, with no crawl."""

from smartcrawler.forms.detection import detect_forms
from smartcrawler.forms.model import Form, Submission
from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.platforms.html.pager import Pager, Shown
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate

URL = "http://example.org/dir/page"


def read(html, url=URL, **headers):
    given = {"content-type": "text/html; charset=utf-8"} if isinstance(html, str) else {}
    given |= {name.replace("_", "-"): value for name, value in headers.items()}
    return Page(locate(url), html.encode(errors="replace") if isinstance(html, str) else html, given)


def forms_in(html, url=URL):
    return detect_forms(read(html, url))


def next_request(page, number, search=None):
    """The request with which a harvest follows this page of a list, as far as the markup tells. Number 0 is unknown."""
    search = search or Form.from_pattern(URL, "http://example.org/s?q={query}")
    shown = Shown(page, b"", Submission("GET", page.address.url), ResultList("", "given", pages=number - 1), 0)
    return Pager(None).by_markup(shown, search)[0]
