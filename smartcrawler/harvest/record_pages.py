"""Reads the records' own pages, for what their rows in the list leave out."""

import random
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import is_shell
from smartcrawler.harvest.listing import AFTER_LISTS, URGENT, Failure, SourceRequest
from smartcrawler.harvest.options import PREVIEW_RECORDS, SourceOptions
from smartcrawler.harvest.platforms.base import Platform
from smartcrawler.harvest.platforms.html import messages
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.details import (
    adds_little,
    heading_in_row,
    is_same_record,
    read_details,
    repeats_row,
)
from smartcrawler.harvest.platforms.html.pauses import Pauses
from smartcrawler.harvest.platforms.html.selectors import Selectors
from smartcrawler.harvest.platforms.registry import software_of
from smartcrawler.harvest.records.fields import RICH, TIDIED, Fields, richness
from smartcrawler.harvest.records.id_sets import IdSet
from smartcrawler.harvest.records.record import Record, Result
from smartcrawler.harvest.stopping import SOURCE_STOPS
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.notices import EMPTIED, NOTICES, has_lost_much, is_bare, notice_in, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.words import words

# All guessed.
_SAMPLED_PAGES = 3  # if so many add nothing to their rows, the others are not read
_FEW_FIELDS = 3  # with no more, the own page of an endpoint's record is worth reading
_MUCH_LONGER = 1.2  # times its row's text, from which a stored record's is taken to come from its page
_PATIENCE = 20  # pages in a row that may fail
_BARRIER_STRAIN = 7  # what a challenge counts against that, so that three in a row are the last
_COMPARED_ROWS = 50  # on each side of a record, which tell its title from a value that others have too
_FAILURES_TO_SHUFFLE = 3  # after which the pages are read in random order
_BARRIER_TEXT = 500  # characters beyond its row, under which a page with a login form shows no record


class RecordPages:
    """Reads one source's record pages in turn, until they prove to add nothing or keep failing."""

    def __init__(
        self, options: SourceOptions, form: Form, platform: Platform, boilerplate: Boilerplate, pauses: Pauses
    ) -> None:
        self.unread: deque[Record] = deque()
        self.given_fields = 0
        """How many records had no fields until their page was read."""
        self._options, self._boilerplate, self._pauses = options, boilerplate, pauses
        self._platform, self._is_api = platform, isinstance(form, Endpoint)
        self._is_pages_own = isinstance(form, Endpoint) and bool(options.recipe or (form.calls and form.calls.search))
        """Whether it is a site's own API, which may send only what that site's result page shows."""
        of_recipe = options.recipe.html if options.recipe else Selectors()
        self._selectors = software_of(form.platform).page_fields | of_recipe.page_fields
        self._of_recipe, self._found = of_recipe, set[str]()
        self._read = self._redundant = self._left_for_later = 0
        self._read_rows: deque[str] = deque(maxlen=_COMPARED_ROWS)
        self._patience = _PATIENCE
        self._problems: Counter[str] = Counter()

    def may_add_to(self, data: Fields) -> bool:
        """Whether the own page of an endpoint's record is worth reading: if it has few values, or no maker or date."""
        if self._options.details == "true" or self._is_brief(data):
            return True
        return self._are_wanted and (self._is_pages_own or richness(data) < RICH)

    def forecast(self, listed: int, unlisted: int) -> tuple[int, int]:
        """Count the pages that have been read and those that are left, if so many records are listed and to come."""
        waiting = len(self.unread) + self._left_for_later
        if not (self._are_wanted and (waiting or self._read)):
            return self._read, 0
        return max(listed - waiting, 0), waiting + unlisted

    def awaits(self, record: Record) -> bool:
        """Whether a record's own page is to be read, in this run or a later one."""
        return not record.is_whole and self._are_wanted

    def queue(self, records: list[Record]) -> None:
        """Queue the records whose own pages will be fetched in this run."""
        for record in filter(self.awaits, records):
            if len(self.unread) < self._options.requests_left():
                record.is_final = False
                self.unread.append(record)
            else:
                self._left_for_later += 1

    def recall(self, records: Iterable[Record]) -> None:
        """Queue those of an earlier run's records whose pages are still unread."""
        for record in filter(self.awaits, records):
            if len(self.unread) < self._options.requests_left():
                self.unread.append(record)
            else:
                self._left_for_later += 1

    def next_request(self, *, has_lists: bool, may_go_first: bool) -> SourceRequest | None:
        """Return the request for the first unread page, if it is its turn."""
        if self._options.is_preview and self._read + self._problems.total() >= PREVIEW_RECORDS:
            return None
        is_urgent = (
            self._options.details == "true"
            or self._options.is_preview
            or (has_lists and may_go_first)
            or self._is_trial
        )
        if not (self.unread and self._are_wanted) or (has_lists and not is_urgent):
            return None
        priority = 2 * URGENT if is_urgent else AFTER_LISTS / (1 + self._read)
        return self._platform.details_request(self.unread[0])._replace(priority=priority, is_record_page=True)

    async def read(self, reply: Reply, *, may_render: bool) -> list[Record]:
        """Return the first unread record with what its page adds, and the others once pages prove to add nothing."""
        record, browser = self.unread[0], self._options.browser
        problem = reply.problem(record.text)
        is_answer = problem is None or problem.failure in ("missing", "refused")
        if self._is_trial and is_answer and not self._shows_more(reply, record):
            return self._end_trial_of_first()
        if not problem and may_render and browser and reply.page and is_shell(reply.page):
            rendering = await browser.render(reply.page, reply.body)
            reply = reply._replace(page=rendering.page) if rendering else reply
            problem = reply.problem(record.text)
        if problem:
            self._pass_over(problem.detail, _BARRIER_STRAIN if problem.failure in BARRIERS else 1)
            return []
        whole, stored_text = replace(record, is_whole=True, is_final=True), self._options.stored_text(record.id)
        if self._platform.has_details:
            objection = self._add_details(whole, reply)
        elif reply.page:
            objection = self._fill_in(whole, reply.page, stored_text)
        else:
            objection = EMPTIED if len(record.text) < len(stored_text) else None
        if objection and reply.page and self._pauses.is_asked_for(reply.page, self._boilerplate.lines):
            if self._pauses.refusal:
                self._pass_over("it asks for a pause", _PATIENCE)
        elif objection:
            self._pass_over(objection)
        else:
            self.unread.popleft()
            self._patience = _PATIENCE
            self._pauses.note_answer()
            return [whole, *self._release()]
        return []

    def fail(self, failure: Failure) -> None:
        if self._is_trial and failure.kind == "robots":
            self.unread.rotate(-1)
            self._read, self._redundant = self._read + 1, self._redundant + 1
        elif self.unread:
            self._pass_over(failure.detail, 0 if failure.kind == "robots" else 1)

    def drop(self, gone: IdSet) -> None:
        self.unread = deque(record for record in self.unread if record.id not in gone)

    def failures(self) -> tuple[int, str]:
        """Return how many pages could not be read, and the commonest reason."""
        count = self._problems.total() + (0 if self._patience > 0 else len(self.unread))
        return count, self._problems.most_common(1)[0][0] if count else ""

    def unmatched_keys(self) -> list[str]:
        return [
            f"html.page_fields.{name}" for name in self._of_recipe.page_fields if self._read and name not in self._found
        ]

    @property
    def _are_wanted(self) -> bool:
        details, are_listed_in_full = self._options.details, self._redundant == self._read >= _SAMPLED_PAGES
        return self._patience > 0 and (details == "true" or (details == "auto" and not are_listed_in_full))

    @property
    def _is_trial(self) -> bool:
        """Whether the next page is read only to see if the pages have a maker or a date that the endpoint lacks."""
        is_open = self._is_api and self._options.details == "auto" and self._redundant == self._read
        return is_open and bool(self.unread) and not self._is_brief(self.unread[0].data)

    def _is_brief(self, data: Fields) -> bool:
        """Empty fields, attributes, keywords and tidied copies say nothing more of a record."""
        said = [name for name, x in data.items() if (x or x == 0) and "@" not in name and not name.endswith(TIDIED)]
        return len(said) <= _FEW_FIELDS or self._platform.lists_in_brief or self._platform.has_details

    def _shows_more(self, reply: Reply, record: Record) -> bool:
        """A record that is stored with more than its row has shown that already."""
        if len(self._options.stored_text(record.id)) > _MUCH_LONGER * len(record.text):
            return True
        if reply.page is None or reply.status >= 300:
            return False
        listed = Result(reply.page.address, record.title, record.text, record.data)
        shown = read_details(reply.page, listed, self._boilerplate).data
        sent = set(words(" ".join(map(str, record.data.values()))))
        added = [value for name, value in shown.items() if name not in record.data and "URL" not in name]
        has_more = self._is_pages_own and any(sent.isdisjoint(words(str(value))) for value in added)
        return has_more or richness(shown) > richness(record.data)

    def _end_trial_of_first(self) -> list[Record]:
        """Return the first record as it was listed, and after the last trial all the others too."""
        self._read, self._redundant = self._read + 1, self._redundant + 1
        ended = [self.unread.popleft()]
        while self.unread and not self._are_wanted:
            ended.append(self.unread.popleft())
        return [replace(record, is_whole=True, is_final=True) for record in ended]

    def _add_details(self, record: Record, reply: Reply) -> str | None:
        if (detailed := self._platform.read_details(reply, record)) is None:
            return "its description is an error, or is closed"
        self._read += 1
        record.title, record.text, record.data = detailed.title, detailed.text, detailed.data
        record.url = detailed.address.url if detailed.address else record.url
        return None

    def _release(self) -> list[Record]:
        """Return the waiting records of this run, if their pages are not to be read after all."""
        if self._are_wanted:
            return []
        waiting, self.unread = self.unread, deque()
        return [replace(record, is_final=True) for record in waiting if not record.is_final]

    def _pass_over(self, problem: str, strain: int = 1) -> None:
        """Leave the first unread record as it is stored, for a later run to read its page."""
        self.unread.popleft()
        self._problems[problem] += 1
        self._patience -= strain
        if self._problems.total() == _FAILURES_TO_SHUFFLE:
            # Neighbours often fail together, so sample the whole list before taking the site for down.
            self.unread = deque(random.sample(list(self.unread), len(self.unread)))

    def _fill_in(self, record: Record, page: Page, stored_text: str) -> str | None:
        """Complete the record from its page. Returns what is wrong with the page, if anything is."""
        if len(page.text) < len(record.text) + _BARRIER_TEXT and (barrier := messages.access_barrier(page)):
            return SOURCE_STOPS[barrier]
        listed = Result(page.address, record.title, record.text, record.data)
        # A record can be about errors or be unavailable, and then its page still says what its row does.
        if (notice := notice_on(page)) and not (notice_in(record.text) or repeats_row(page, listed)):
            return NOTICES[notice]
        if not is_same_record(page, listed, self._boilerplate):
            return "it shows another page in the record's place"
        detailed = read_details(page, listed, self._boilerplate, self._selectors)
        if len(detailed.text) < len(stored_text) and is_bare(page) and has_lost_much(stored_text, detailed.text):
            return EMPTIED
        self._read += 1
        if adds_little(detailed, listed) and detailed.data.keys() <= listed.data.keys():
            self._redundant += 1
        if detailed.data and not record.data:
            self.given_fields += 1
        self._found.update(detailed.data.keys() & self._of_recipe.page_fields.keys())
        picked = {name: record.data[name] for name in self._of_recipe.fields if name in record.data}
        others = [*self._read_rows, *(each.text for each in islice(self.unread, 1, _COMPARED_ROWS))]
        self._read_rows.append(listed.text)
        is_open = not (self._is_api or detailed.title != listed.title)
        title = (heading_in_row(page, listed, others) if is_open else None) or detailed.title
        record.title = record.title if self._of_recipe.title else title
        record.text, record.data = detailed.text, detailed.data | picked
        return None
