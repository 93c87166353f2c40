"""What may stand between a query and its list: a frame, a page that reloads, or a second form."""

import re
from collections.abc import Container
from urllib.parse import unquote_plus

from smartcrawler.forms.detection import detect_forms
from smartcrawler.forms.model import SUBMIT_TYPES, Form, Submission
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.safety import objection, reason_to_skip
from smartcrawler.languages import wording
from smartcrawler.pages.links import Link
from smartcrawler.pages.notices import is_brief
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import domain_of
from smartcrawler.pages.words import fold

_SHOW = re.compile(wording("show_results"))
_BROWSE_ALL = re.compile(wording("browse_all"))
_MAX_LISTS_TO_BROWSE = 2
_CONTENT = re.compile(wording("results_frame"), re.I)


def frame_in(page: Page, query: str) -> Submission | None:
    """Return the frame that is likeliest to hold the results: one that is given the query, or else is named so."""
    frames = [link for link in page.links if link.kind == "frame" and _may_follow(link, page)]

    def merit(link: Link) -> tuple[bool, bool]:
        has_query = bool(query) and fold(query) in fold(unquote_plus(link.address.key))
        return has_query, bool(_CONTENT.search(f"{link.address.path} {link.address.query} {link.anchor}"))

    best = max(reversed(frames), key=merit, default=None)
    return best and Submission("GET", best.address.url)


def reload_of(page: Page) -> Submission | None:
    """Return where a page leads that only says that the search is under way."""
    is_waiting = page.refresh and is_brief(page) and _may_follow(Link(page.refresh), page)
    return Submission("GET", page.refresh.url) if page.refresh and is_waiting else None


def way_to_list(page: Page, total: int, usual_links: Container[str]) -> Submission | None:
    """Return the request that shows the results, on a page that only counts them. A POST has to stay on its path."""
    for form in read_forms(page):
        buttons = [field for field in form.fields if field.type in SUBMIT_TYPES and _SHOW.match(fold(field.label))]
        stays = form.method == "GET" or form.target == page.address.site + page.address.path
        if buttons and stays and not form.asks_for and not objection(form, buttons[0]):
            return form.submit("", button=buttons[0])
    counted = re.compile(rf"{total}(?: [^\W\d]+){{0,2}}")
    links = (link for link in page.links if link.address.key not in usual_links and _may_follow(link, page))
    link = next((x for x in links if _SHOW.match(fold(x.anchor)) or counted.fullmatch(x.anchor)), None)
    return link and Submission("GET", link.address.url)


def second_steps(page: Page, request: Submission, known: set[str]) -> list[Form]:
    """Return the search forms that a first step has brought up. `known` has the ids of those from before."""
    forms = [form for form in detect_forms(page) if form.searchable and not (form.in_frame or form.pattern)]
    for form in forms:
        form.opened_by = request
    return [form for form in forms if form.id not in known]


def lists_of_everything(page: Page) -> list[str]:
    """Return the URLs of the page's links that promise every record, such as 'Browse all'."""
    links = (link for link in page.links if _BROWSE_ALL.fullmatch(fold(link.anchor)) and _may_follow(link, page))
    urls = (link.address.url for link in links if link.address.site == page.address.site)
    return [] if "nofollow" in page.directives else list(dict.fromkeys(urls))[:_MAX_LISTS_TO_BROWSE]


def _may_follow(link: Link, page: Page) -> bool:
    return domain_of(link.address.site) == domain_of(page.address.site) and reason_to_skip(link) is None
