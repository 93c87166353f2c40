"""Reading a form's replies, be they HTML or JSON."""

import re
from typing import Any

from smartcrawler.forms.model import Form, Submission
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.html.messages import NOTHING_FOUND, refusal_in
from smartcrawler.harvest.platforms.html.pager import Pager, Shown
from smartcrawler.harvest.platforms.html.results import ListReading, ResultReader
from smartcrawler.harvest.platforms.html.totals import stated_total
from smartcrawler.harvest.platforms.json.hit import TitleFields
from smartcrawler.harvest.platforms.json.hits import Member, hits_in, members_of, parse_json
from smartcrawler.harvest.platforms.json.paging import page_of
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.text import lines_of
from smartcrawler.pages.urls import locate

_ROWS_OF_MARKUP = re.compile(r"\s*<(?:li|tr|div|article|ul|ol|table|tbody|section|dt|a|p)[\s>]", re.I)
_LOOSE_ROWS = re.compile(r"\s*<t(?:r|body)[\s>]", re.I)
_UTF_8 = {"content-type": "text/html; charset=utf-8"}


class ResultPages:
    """Reads the replies of one source."""

    def __init__(self, query_field: str | None, pager: Pager) -> None:
        self.reader = ResultReader(query_field)
        self.pager = pager
        self.wordings: set[str] = set()
        """Those in which the source has proved to state totals."""
        self.has_read_json = False
        self._titles = TitleFields()

    async def read(self, reply: Reply, request: Submission, listing: QueryProgress, form: Form) -> ResultPage | None:
        """None if the reply is neither HTML nor JSON."""
        if reply.page is None:
            return self._read_json(reply, request, listing) if reply.body.strip() else ResultPage()
        page = _as_page(reply.page.source, reply.url) if _LOOSE_ROWS.match(reply.page.source) else reply.page
        reading = self.reader.read(page, listing.query, is_later_page=listing.pages > 0)
        if not reading.results:
            return self._without_results(reading, listing)
        shown = Shown(page, reply.body, request, listing, len(reading.results))
        following, control = self.pager.by_markup(shown, form)
        found = self._with_total(reading, listing, has_next=following is not None)
        if following:
            found.turn = Turn([following])
        else:
            found.turn = await self.pager.by_other_means(shown, control, form, has_more=found.has_more(listing))
        return found

    def _with_total(self, reading: ListReading, listing: QueryProgress, *, has_next: bool) -> ResultPage:
        def is_own(line: str) -> bool:
            return not self.reader.empty_page.has_line(line, listing.query)

        rows = len(reading.results)
        total, guesses = stated_total(
            reading.layout.body, rows, has_next=has_next, is_own=is_own, wordings=self.wordings, query=listing.query
        )
        return ResultPage(reading.results, total, guesses=guesses)

    def _without_results(self, reading: ListReading, listing: QueryProgress) -> ResultPage:
        empty_page = self.reader.empty_page
        own = [line for line in lines_of(reading.layout.body) if not empty_page.has_line(line, listing.query)]
        refusal = refusal_in(own)
        is_empty = not own or (empty_page.says_nothing_found and empty_page.is_within(reading.layout.page))
        if not refusal and (is_empty or any(NOTHING_FOUND.search(line.lower()) for line in own)):
            return ResultPage()
        found = self._with_total(reading, listing, has_next=False)
        return ResultPage(total=found.total if found.total and found.total.number else None, refusal=refusal)

    def _read_json(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage | None:
        if (answer := parse_json(reply.body)) is None:
            return None
        self.has_read_json = True
        members = members_of(answer)
        hits = hits_in(members, reply.url, titles=self._titles, query=listing.query)
        results = hits or rows_among(members, reply.url, self.reader, listing.query)
        found = page_of(results, members, reply, request, listing)
        if not results:
            found.refusal = refusal_in(member.value for member in members if isinstance(member.value, str))
        return found


def rows_among(members: list[Member], url: str, reader: ResultReader, query: str) -> list[Result]:
    """The results in a JSON reply that holds them as markup."""
    markup = "".join(_markup_in(member.value) for member in members)
    return reader.read(_as_page(markup, url), query, is_later_page=True).results if markup else []


def _markup_in(value: Any) -> str:
    """Rows that a script would put into the page as they are."""
    parts = value if isinstance(value, list) else [value]
    return "".join(parts) if all(isinstance(part, str) and _ROWS_OF_MARKUP.match(part) for part in parts) else ""


def _as_page(markup: str, url: str) -> Page:
    """Outside a table, a parser drops the tags of table rows."""
    markup = f"<table>{markup}</table>" if _LOOSE_ROWS.match(markup) else markup
    return Page(locate(url), markup.encode(errors="replace"), _UTF_8)
