"""A trial query or two, which tell a database's form from a site's search for its own pages.

The verdict rests on what is listed and where it links, and on no wording.
"""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smartcrawler.forms.model import Form, Role, Submission
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.harvest.listing import ListPage, ResultList, SourceRequest
from smartcrawler.harvest.platforms.html.fields import UNLABELLED_FIELDS
from smartcrawler.harvest.platforms.html.layout import Anchor, Layout, is_in_frame
from smartcrawler.harvest.platforms.html.list_finder import share_with
from smartcrawler.harvest.platforms.html.pager import Pager
from smartcrawler.harvest.platforms.html.session import FormSession
from smartcrawler.harvest.platforms.replies import ReplyReader
from smartcrawler.harvest.records.record import Result
from smartcrawler.messages import counted
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.traps import families
from smartcrawler.pages.words import content_words

QUERIES = 2

# All guessed.
_MIN_SAME_KIND_SHARE = 0.8  # of a list's links that must be of one kind, if they lead to records
_MENU_OVERLAP = 0.7  # the share of their links that two groups have in common if they are one menu
_MIN_FIELDS = 2  # labelled fields, from which a row is a record
_MIN_FIELDS_IF_LINKED = 3  # the same, for a row that the site also links to
_MIN_LINKS_ALIKE = 3  # links on the form's page, from which their kind of URL is that of the site's ordinary pages
_MAX_LABEL_LENGTH = 40  # of a link's label that is sent as a query


@dataclass
class Trial:
    role: Role | None = None
    reason: str = ""
    size: int | None = None
    """The most results that a query has had."""
    matches: int | None = None
    """The results of the first word that was asked."""


class Answered(NamedTuple):
    """A query whose reply a harvest can start from."""

    query: str
    request: Submission
    reply: Reply


class Probe:
    """Sends a form its trial queries: first a page's label if it is in doubt, or a topic word if a likely database."""

    def __init__(
        self,
        form: Form,
        page: Page,
        words: Sequence[str],
        linked: Container[str],
        *,
        is_likely: bool,
        is_general: bool = False,
    ) -> None:
        """`words` are those that records may have, best first. `linked` has the keys of the URLs that links led to."""
        self.trial = Trial()
        self.reusable: list[Answered] = []
        self._session = FormSession(form, {})
        self._session.renew(page)
        self._page, self._linked, self._is_likely = page, linked, is_likely or is_general
        self._to_count = words[0] if is_general else ""  # of a general catalogue, only the topic's part matters
        self._words = list(dict.fromkeys([*words, *_commonest_words(page)])) if form.query_field else []
        self._own_page = _page_to_ask_for(page) if form.query_field else None
        self._asked: list[str] = []
        self._query = self._own_page.anchor if self._own_page and not self._is_likely else self._next_word() or ""
        self._matches: int | None = None
        self._is_over = False

    def next_request(self) -> SourceRequest | None:
        if self._is_over:
            return None
        submission = self._session.submit(self._query, {})
        return SourceRequest(submission, self._session.headers_for(submission))

    async def read(self, reply: Reply) -> None:
        query, request, form = self._query, self._session.submit(self._query, {}), self._session.form
        if (problem := reply.problem(query)) and not (reply.status == 404 and reply.page):
            self.fail(problem.detail)
            return
        pages, listing = ReplyReader(form.query_field, Pager(None)), ResultList(query, "probe")
        pages.reader.empty_page.add(self._page, "\0")  # what the form's page shows is no result
        found = await pages.read(reply, request, listing, form) or ListPage()
        self._asked.append(query)
        if not self.trial.role:
            self._weigh(found, reply.page)
        count = found.total.number if found.total and found.results else len(found.results)
        if found.results and self.trial.role != "site_search":
            self.trial.size = max(self.trial.size or 0, count)
        self._matches = count if [query] == self._words[:1] else self._matches
        self.trial.matches = self._matches
        stands_alone = not found.needs_session
        if stands_alone and reply.status == 200 and (found.results or not query):
            self.reusable.append(Answered(query, request, reply))
        if reply.page:
            self._session.follow(reply.page)
        self._go_on(has_listed=bool(found.results))

    def fail(self, problem: str) -> None:
        self._is_over = True
        if not self.trial.role:
            self.trial.reason = f"a trial query brought no answer ({problem})"

    def _go_on(self, *, has_listed: bool) -> None:
        """Choose the next query, or end. A database gets the empty one, which tells its size and serves a harvest."""
        if self.trial.role:
            following = self._to_count if self.trial.role == "database" else None
        elif has_listed and self._own_page and self._own_page.anchor not in self._asked:
            following = self._own_page.anchor
        else:
            following = self._next_word()
        self._is_over = following is None or following in self._asked or len(self._asked) >= QUERIES
        self._query = following or ""

    def _next_word(self) -> str | None:
        return next((word for word in self._words if word not in self._asked), None)

    def _weigh(self, found: ListPage, page: Page | None) -> None:
        rows, asked = found.results, f"a trial query for {self._query!r}" if self._query else "an empty trial query"
        own = [row for row in rows if row.address and row.address.key in self._linked]
        fields = sorted(map(_count_fields, rows))[len(rows) // 2] if rows else 0
        listed = counted(found.total.number if found.total else len(rows), "record")
        if fields >= _MIN_FIELDS_IF_LINKED and not self._has_menu_page(own):
            self.trial = Trial("database", f"{asked} lists {listed} with fields")
        elif 2 * len(own) > len(rows) or self._has_menu_page(own) or (page and not rows and self._lists_own(page)):
            self.trial = Trial("site_search", f"{asked} lists the site's own pages")
        elif rows and (fields >= _MIN_FIELDS or self._are_records(found)):
            reason = f"{asked} lists {listed} that no link led to{', with fields' if fields >= _MIN_FIELDS else ''}"
            self.trial = Trial("database", reason)
        elif rows:
            self.trial.reason = f"{asked} lists what may be records or the site's own pages"
        elif not self.trial.reason:
            self.trial.reason = f"{asked} lists nothing"

    def _has_menu_page(self, own: list[Result]) -> bool:
        ordinary = {link.address.key for link in self._page.links if link.kind == "menu"}
        return any(row.address and row.address.key in ordinary for row in own)

    def _are_records(self, found: ListPage) -> bool:
        """Whether the rows are records, whose URLs are of one kind or absent, and unlike the site's linked pages."""
        rows = found.results
        if not found.total and self._query and share_with(self._query, [row.text for row in rows]) < 0.5:
            return False
        kinds = Counter(kind for row in rows if row.address for kind in _kinds_of(Link(row.address)))
        if not kinds:
            return True
        linked = Counter(kind for link in set(self._page.links) for kind in _kinds_of(link))
        usual = [kind for kind, count in kinds.items() if count >= _MIN_SAME_KIND_SHARE * len(rows)]
        is_one_of_few = len(rows) == 1 and not self._is_likely and len(self._asked) < QUERIES
        return bool(usual) and not is_one_of_few and all(linked[kind] < _MIN_LINKS_ALIKE for kind in usual)

    def _lists_own(self, page: Page) -> bool:
        """Whether a reply without rows links to known pages, apart from the menus that the form's page has too."""
        unasked = (self._page.address.key, self._page.address.site + "/")
        for anchors in _groups_beyond(page, self._page):
            own = [a for a in anchors if a.address and a.address.key in self._linked and a.address.key not in unasked]
            is_asked_for = any(share_with(self._query, [anchor.node.text()]) for anchor in own)
            if 2 * len(own) >= len(anchors) and (is_asked_for or len({anchor.target for anchor in own}) > 1):
                return True
        return False


def _groups_beyond(page: Page, other: Page) -> list[list[Anchor]]:
    """The page's groups of links, less one for each like group of the other page, and less those in its frame."""
    menus = [{anchor.target for anchor in group} for group in Layout(other).link_groups.values()]
    groups = sorted(Layout(page).link_groups.items(), key=lambda group: not is_in_frame(group[0]))
    beyond = []
    for place, anchors in groups:
        targets = {anchor.target for anchor in anchors}
        if menu := next((menu for menu in menus if len(menu & targets) >= _MENU_OVERLAP * len(menu | targets)), None):
            menus.remove(menu)
        elif not is_in_frame(place):
            beyond.append(anchors)
    return beyond


def _page_to_ask_for(page: Page) -> Link | None:
    """An inner page whose label a search of the site should find: one of the menus', and the longest such."""
    own = page.address
    links = (
        link
        for link in page.links
        if link.kind in ("menu", "body") and link.address.site == own.site and link.address.path not in ("/", own.path)
        if content_words(link.anchor) and len(link.anchor) <= _MAX_LABEL_LENGTH
    )
    best = sorted(links, key=lambda link: (link.kind != "menu", -len(link.anchor)))
    return next((link for link in best if not reason_to_skip(link)), None)


def _commonest_words(page: Page) -> list[str]:
    counts = Counter(word for word in content_words(page.text[:20_000]) if len(word) > 3 or not word.isascii())
    return [word for word, _ in counts.most_common(QUERIES)]


def _count_fields(row: Result) -> int:
    """Count a row's fields, except URLs and those that blog posts also have, such as an author, a date and tags."""
    return sum(name.lower() not in UNLABELLED_FIELDS and not name.upper().endswith("URL") for name in row.data)


def _kinds_of(link: Link) -> list[str]:
    shape, part = families(link.address)
    return [link.address.site + kind for kind in ([shape] if link.address.query else {shape, part})]
