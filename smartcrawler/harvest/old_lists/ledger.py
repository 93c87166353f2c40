"""What a form's lists have given: its records, how far each list is read, and the progress that follows."""

from collections.abc import Iterable
from dataclasses import replace

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.parameters import parameters_of
from smartcrawler.harvest.old_lists.endings import Endings
from smartcrawler.harvest.old_lists.page import ResultPage
from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.ids import RecordIds
from smartcrawler.harvest.records.record import Result, digest
from smartcrawler.harvest.source import Progress, Record, SourceOptions
from smartcrawler.harvest.stopping import Ending

_FAILURES = ("errors", "unreadable", "ignores_query", "needs_browser")
_ENOUGH_FOR_WORDS = 12_000  # records; a little over the largest usual cap


class Ledger:
    def __init__(self, form: Form, options: SourceOptions) -> None:
        self._form, self._index = form, options.index
        open_fields = [field for field in form.fields if field.name not in options.fill]
        self.planner = Planner(replace(form, fields=open_fields), options.seeds, held=self._held)
        self.planner.take_starters("")
        self.endings = Endings(self.planner)
        self.requests = 0
        self.earlier: Progress | None = None
        """The progress that an earlier run has stored."""
        self._ids = RecordIds(form, options.index.key, options.namesakes, options.duplicates, options.moved_ids)
        self.was_repeat = False
        """Whether the last page added nothing to its list."""
        self._structured = 0
        self.exports: list[str] = []
        self._other_ways: dict[QueryProgress, list[Submission]] = {}
        """For each list, further guesses at its second page."""
        self._working_way: set[str] = set()
        """The names of the fields of the guess that has worked."""
        self._guessed_totals: dict[QueryProgress, dict[str, int]] = {}

    @property
    def has_listed(self) -> bool:
        """Whether the source has listed a record in this run, be it one that is known already."""
        return bool(self.endings.coverage.sightings)

    @property
    def has_own_records(self) -> bool:
        return self._index.own > 0 or self._index.lead is not self._index

    def take(self, listing: QueryProgress, found: ResultPage, wordings: set[str]) -> list[tuple[str, Result]]:
        """Count a page of a list, and give its new records with their ids. `wordings` gains those of proven totals."""
        listed, lexicon, signs = self._ids.of(found.results), self.planner.lexicon, self.endings.signs
        self.was_repeat = listing.pages > 0 and self._is_repeat(listing, listed)
        if self.was_repeat and self.try_another_way(listing):
            return []
        is_first_list = bool(listed) and not lexicon.records
        self._advance(listing, found, listed)
        self._confirm_total(listing, found, wordings)
        unseen = [key for key in listed if key not in lexicon]
        self._index.note_listed(unseen)
        lexicon.see_again(listed)
        for key in unseen:
            self._learn_words(key, f"{listed[key].title} {listed[key].text}")
        new = [(key, result) for key, result in listed.items() if key not in self._index]
        for key, result in new:
            self._index.add(key)
            self._structured += bool(result.data)
        signs.barren = 0 if new else signs.barren + (not listing.is_refused or bool(lexicon.records))
        signs.wants_more_fields |= found.refusal == "incomplete" and bool(listing.query)
        self.planner.note(listing, len(listed), len(new), is_first_list=is_first_list)
        if found.refusal == "too_short":
            self.planner.shortest = max(self.planner.shortest, len(listing.query) + 1)
        return new

    def id_of(self, identifier: str) -> str | None:
        return self._ids.by_identifier(identifier)

    def end(self, listing: QueryProgress) -> None:
        """Take a list for ended, though its last page offered another."""
        listing.following = None
        self.planner.restore(listing)

    def try_another_way(self, listing: QueryProgress) -> bool:
        """Take the next guess at the list's second page, if one is left. After the last, the list is stuck."""
        ways = self._other_ways.get(listing)
        if ways:
            self._go_on(listing, ways.pop(0))
            return True
        if ways is not None and listing.total:
            listing.obstacle = "unreadable"
        return False

    def remember(self, record: Record) -> None:
        """Take back a record that an earlier run has stored."""
        self._ids.remember(record)
        self._structured += bool(record.data)
        self._index.add(record.id)
        self._learn_words(record.id, f"{record.title} {record.text}")

    def resume(self, earlier: Progress, queries: Iterable[QueryProgress]) -> None:
        """Go on from an earlier run, whose records have been given back already."""
        planner, state = self.planner, earlier.state
        self.requests, self.exports = earlier.requests, earlier.exports
        # A run that kept to the topic dropped records from its lists, so a run for all has to read them again.
        if state["only_topic"] and not planner.seeds.only_topic:
            return
        # What a failing source left empty is asked again, and so is a list whose session is over.
        reason = state.get("own_reason", earlier.stop_reason)
        had_failed = reason in _FAILURES or not self._index.size
        self.endings.signs.barren = 0 if had_failed else min(state["barren"], self.endings.patience)
        self.endings.coverage.made_up_for.update(state.get("made_up_for", ()))
        if "selects" in state:
            planner.selects.restore(state["selects"])
        for query in queries:
            is_worth_keeping = query.rows and not (query.obstacle or (query.following and query.needs_session))
            if is_worth_keeping or reason not in _FAILURES:
                planner.restore(query)

    def progress(self, ending: Ending | None, given_fields: int) -> Progress:
        """`given_fields` counts the records that got their first fields from their own pages."""
        planner, endings, ending = self.planner, self.endings, ending or Ending("unfinished")
        total = endings.estimated_total(ending)
        progress = Progress(
            stop_reason=ending.reason,
            detail=ending.detail,
            estimated_total=(total - self._index.borrowed or None) if total else None,
            queries=len(planner.asked),
            requests=self.requests,
            listed=planner.lexicon.records,
            stated=endings.coverage.stated_total(),
            has_shown_size=len(self._index.lead.members) > 1 and endings.has_shown_size(),
            lists_all=endings.lists_all(ending),
            structured=2 * (self._structured + given_fields) > self._index.own,
            exports=self.exports,
            state={
                "barren": endings.signs.barren,
                "only_topic": planner.seeds.only_topic,
                "own_reason": ending.reason,
                "made_up_for": sorted(endings.coverage.made_up_for),
                "selects": planner.selects.state(),
            },
        )
        if (earlier := self.earlier) and not planner.lexicon.records and not total:
            progress.estimated_total, progress.structured = earlier.estimated_total, earlier.structured
            progress.exports = earlier.exports
        return progress

    def _held(self) -> int:
        return self._index.size + self._index.borrowed

    def _learn_words(self, key: str, text: str) -> None:
        """A list that has run this far uncut will need no further words to find the rest."""
        planner = self.planner
        is_listing_all = planner.everything and planner.everything.total and not planner.cap
        needs_words = planner.lexicon.records < _ENOUGH_FOR_WORDS or not is_listing_all
        planner.lexicon.add(key, text if needs_words and self._form.query_field else "")
        planner.searches.see(text)

    def _is_repeat(self, listing: QueryProgress, listed: dict[str, Result]) -> bool:
        members = self.endings.coverage.members(listing)
        return digest(*listed) in (listing.first_page, listing.last_page) or all(key in members for key in listed)

    def _advance(self, listing: QueryProgress, found: ResultPage, listed: dict[str, Result]) -> None:
        """A page that adds nothing to its list ends it. One that starts with the list's first rows has grown."""
        coverage, mark, turn = self.endings.coverage, digest(*listed), found.turn
        is_repeat, members = self.was_repeat, coverage.members(listing)
        has_grown = len(listed) > len(members) > 0 and all(key in listed for key in members)
        if (
            listing.pages == 1
            and not is_repeat
            and self._other_ways.pop(listing, None) is not None
            and listing.following
        ):
            self._working_way = set(parameters_of(listing.following))
        listing.pages += 1
        listing.first_page, listing.last_page = listing.first_page or mark, mark
        listing.rows = len(listed) if has_grown else listing.rows + (0 if is_repeat else len(listed))
        if found.total and (listing.total is None or found.total.number >= listing.rows):
            listing.total, listing.precision = found.total
        if listing.total is not None and listing.total < listing.rows:
            listing.total, listing.precision = None, "exact"
        listing.is_refused |= found.refusal == "too_many"
        is_unread = not (listing.rows or listing.is_refused or found.refusal or turn.is_stated) and bool(listing.total)
        listing.obstacle = listing.obstacle or ("unreadable" if is_unread else turn.obstacle)
        offered = [] if is_repeat and not turn.is_stated else turn.requests
        ways = sorted(offered, key=lambda way: set(parameters_of(way)) != self._working_way)
        if len(ways) > 1 and listing.pages == 1 and not self._working_way:
            self._other_ways[listing] = ways[1:]
        listing.counter, listing.step = turn.counter or ("", 0)
        self._go_on(listing, ways[0] if ways else None)
        coverage.note(listing, listed)

    def _go_on(self, listing: QueryProgress, following: Submission | None) -> None:
        listing.following = following
        if following and not self._form.is_endpoint:
            listing.needs_session = listing.rests_on_session(following, self._form)

    def _confirm_total(self, listing: QueryProgress, found: ResultPage, wordings: set[str]) -> None:
        """A number on the first page, in an unknown wording, was the total if the list ends at it."""
        if listing.pages == 1 and found.guesses:
            self._guessed_totals[listing] = found.guesses
        if listing.following is None and (guesses := self._guessed_totals.pop(listing, None)) and not listing.total:
            proven = {wording for wording, number in guesses.items() if number == listing.rows > 1 and wording != "#"}
            # A full last page may be a cap, and its number the page size.
            if proven and (listing.pages > 1 or listing.rows % 5):
                wordings |= proven
                listing.total = listing.rows
