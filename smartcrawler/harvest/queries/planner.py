"""Which query, or which further page, should bring a source's most new records."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from operator import itemgetter

from smartcrawler.forms.model import Form
from smartcrawler.harvest.listing import URGENT, ListPage, ResultList, Step
from smartcrawler.harvest.lists import ListsView
from smartcrawler.harvest.queries.division import Division
from smartcrawler.harvest.queries.lexicon import Lexicon
from smartcrawler.harvest.queries.periods import Periods
from smartcrawler.harvest.queries.seeds import PastSearches, QuerySeeds
from smartcrawler.harvest.queries.selects import Selects, SelectsState
from smartcrawler.harvest.queries.topic_picker import TopicPicker
from smartcrawler.pages.words import characters_of, content_words, is_long_enough, is_unspaced, shorter_words, words

# Set by hand against the surfacing benchmark. A gain is in new records for each request.
_SMOOTHING = 0.15  # the weight of the latest request in the source's recent gain
_MEMORY = 0.97  # the weight that an origin's record keeps at each request
_FIRST_GAIN = 10.0  # taken as the recent gain before the first reply
_EXPLORATION_BONUS = 20.0  # the gain credited to a source that has hardly been tried
_PAGING = 0.8  # a further page must promise this share of the source's recent gain
_DEEPER = 0.8  # how much newer a list's later pages are expected to be than its first
_MAX_SCOUTS = 12  # common words that are tried in search of one that lists the whole source
_COMMON_SHARE = 0.6  # of the records, which must have such a word
_USUAL_CAP = 100  # rows, up to which a list may yet turn out to be capped
_WORTH_READING = 0.1  # the share of surely new records for which a list is read to its end
_MAX_BASES = 12  # the longest lists, which selects may narrow
_UNTRIED = 1.05  # the guess for an origin, so that each is tried once before the words
_FIT = 0.7  # the share of the cap that the best word's list fills
_MISFIT_PER_BAND = 0.25  # how fast the guess for a word falls with each doubling away from that
_GUESS_WEIGHT = 20.0  # in requests

_MAX_QUERIES_PER_PART = 60  # the most queries that are asked in each part of a source that selects divide
_ENOUGH_RECORDS_FOR_WORDS = 12_000  # a little over the largest usual cap
_SECOND_WORDS = 3  # that are tried on one cut list
_PAGE_WORDS = 40  # of the form's page, which may be tried
_TITLE_CHARS = 20  # from the start of a title, whose words may be asked
_MAX_TEST_BASES = 3  # the lists on which a select is tested

_FILTERS_TRIED = 2  # sections without a record that the first list lacks
_FALLBACK_STARTERS = ("the", "a", "de", "new", "*", "e")

_first = itemgetter(0)


class Planner:
    """Chooses a source's next query or page. Each origin of queries is expected to gain what it has gained of late."""

    def __init__(self, form: Form, seeds: QuerySeeds, lists: ListsView, picker: TopicPicker) -> None:
        self.seeds, self.selects, self.lexicon = seeds, Selects(form), Lexicon(lists.numbering)
        self.has_box = form.query_field is not None
        self.to_browse: list[ResultList] = []
        """The lists of everything that the form's page links to."""
        self.sections: dict[str, None] = {}
        """The URLs of the further sections of a list to browse."""
        self._within_first = tuple(form.action.rstrip("/") + mark for mark in "/?&")
        self.division, self._periods = Division(form, lists), Periods(form, lists)
        self._lists, self._picker = lists, picker
        self._searches = PastSearches(seeds.searches, seeds.keyword)
        self._makes_queries = self.has_box and not seeds.only_given
        self._starters = list(_FALLBACK_STARTERS)
        """The words to try while no record has been seen."""
        self._title_words: dict[str, None] = {}
        self._shortest = 0
        """The fewest characters that the source takes as a query."""
        self._gained: defaultdict[str, float] = defaultdict(float)
        self._expected: defaultdict[str, float] = defaultdict(float)
        self._requests = 0
        self._shown = -3.0
        """The log of the share of a word's matches in which the rows seen so far show it."""
        self._tries: Counter[str] = Counter()
        self._recent_gain = _FIRST_GAIN
        self._given = list(reversed(seeds.queries))

    @property
    def has_given_queries(self) -> bool:
        return self.has_box and self._next_given() is not None

    @property
    def has_first_queries(self) -> bool:
        return self._first_query() is not None

    @property
    def has_open_list(self) -> bool:
        return any(self._gain_of_paging(listing) >= 1 for listing in self._lists.open)

    @property
    def has_sections_left(self) -> bool:
        return self._unasked_section() is not None

    @property
    def priority(self) -> float:
        """The source's recent gain, by which sources are compared."""
        return self._recent_gain + _EXPLORATION_BONUS / (1 + self._requests)

    @property
    def wants_everything(self) -> bool:
        """Whether the empty query is to be asked."""
        seeds, is_by_words = self.seeds, self.seeds.only_topic and not self._picker.reads_all
        return not (self.has_box and (is_by_words or (seeds.only_given and seeds.queries)))

    @property
    def kept(self) -> Iterator[ResultList]:
        """The user's queries that reached records in earlier harvests."""
        return (self._query(text, "kept") for text in self.seeds.kept if self._makes_queries)

    def see_form_page(self, step: Step) -> None:
        """Take the first words to try, the options and the links to browse from the form's page."""
        said = [each for word in content_words(step.text[:20_000]) for each in (*shorter_words(word), word)]
        # Text without spaces gives many pairs of characters that are no words. Those by the form are likeliest to be.
        near = [word for word in content_words(step.text_by_form) if not word.isascii() and is_unspaced(word)]
        ranked = list(dict.fromkeys([*near, *(word for word, _ in Counter(said).most_common())]))
        pairs = zip_longest(ranked[:_PAGE_WORDS], _FALLBACK_STARTERS)
        self._starters = [word for pair in pairs for word in pair if word]
        self.to_browse = [ResultList("", "browse", target=url) for url in step.to_browse if self.wants_everything]
        self.selects.add_options(step.form.choices if step.form else {})

    def restore(self, selects: SelectsState, to_browse: list[str], sections: list[str]) -> None:
        self.selects.restore(selects)
        self.sections = dict.fromkeys(sections)
        self.to_browse = [ResultList("", "browse", target=url) for url in to_browse]
        for listing in self._lists.asked.values():
            self.lexicon.mark_asked(listing.query)

    def see_records(self, texts: Mapping[str, str]) -> None:
        """Learn the words of records, by their ids. A list that has run this far uncut will need no further ones."""
        everything, lexicon = self._lists.everything, self.lexicon
        is_listing_all = everything and (everything.total or everything.rows > _ENOUGH_RECORDS_FOR_WORDS)
        is_enough = is_listing_all and not self._lists.cap and lexicon.records >= _ENOUGH_RECORDS_FOR_WORDS
        for key, text in texts.items():
            lexicon.add(key, text if self.has_box and not is_enough else "")
            self._searches.see(text)

    def best(self) -> tuple[float, ResultList] | None:
        """The query to send or to page next, with its priority."""
        priority = self.priority
        paging, listing = max(((self._gain_of_paging(x), x) for x in self._lists.open), key=_first, default=(0.0, None))
        if listing and paging >= 1 and listing.origin == "given":
            return URGENT, listing
        if held := next((x for x in self._lists.open if x.needs_session and self._is_worth_holding(x)), None):
            return priority, held
        if first := self._first_query():
            return URGENT, first
        if longest := self._longest_uncapped():
            return max(priority, self._gain_of_paging(longest)), self._scout(longest) or longest
        if listing and paging >= _PAGING * self._recent_gain:
            return max(priority, paging), listing
        listing = max(self._queries(), key=self._gain_of_asking, default=listing)
        return (priority, listing) if listing else None

    def untried(self) -> ResultList | None:
        """Return a query into a part of the source that no list has covered: a section, a period or a choice."""
        if part := self._unasked_section() or self._periods.unasked(self.selects.needed):
            return part
        if combination := self.selects.combination(self._queries_for_parts(), self._is_asked):
            return combination
        listed = (x for x in self._lists.asked.values() if x.rows and not x.target)
        bases = sorted(listed, key=lambda x: (bool(x.query), -x.rows))
        if test := self.selects.test(bases[:_MAX_TEST_BASES], self._is_asked):
            return test
        has_only_words = bases and bases[0].query and self.wants_everything and self._makes_queries
        return self.selects.test_alone(self._is_asked) if has_only_words else None

    def other_way(self) -> ResultList | None:
        """Return a list that the site links to, or one of the kept queries."""
        return next((listing for listing in chain(self.to_browse, self.kept) if not self._is_asked(listing)), None)

    def unseen_form_word(self) -> ResultList | None:
        """Return a word of the form's page that no record has. The records' own words may never lead to the others."""
        words = (self._query(word, "starter") for word in self._starters if not self.lexicon.knows(word))
        usable = (
            x for x in words if len(x.query) >= self._shortest and is_long_enough(x.query) and not self._is_asked(x)
        )
        return next(usable, None) if self._makes_queries and not self.seeds.only_topic else None

    def most_promising(self, lists: list[ResultList]) -> ResultList | None:
        return max(lists, key=lambda listing: (not listing.query, self._gain_of_paging(listing)), default=None)

    def narrower(self, cut: ResultList) -> ResultList | None:
        """The query with a second word, for a list that was cut or refused."""
        if not (self._makes_queries and cut.query and cut.following is None) or cut.origin == "pair":
            return None
        second = self.lexicon.companions(cut.query)[:_SECOND_WORDS]
        pairs = (ResultList(f"{cut.query} {word}", "pair", cut.values) for word in second)
        return next((pair for pair in pairs if not self._is_asked(pair)), None)

    def note(self, listing: ResultList, page: ListPage, new: int, *, is_first_list: bool) -> None:
        """Learn from a page that has brought so many new records. `listing` has counted it already."""
        if page.refusal == "too_short":
            self._shortest = max(self._shortest, len(listing.query) + 1)
        self.selects.offer(listing, page.choices)
        self.sections |= dict.fromkeys(page.sections)
        # In Chinese, Japanese and Korean, a search often looks only in titles, and a few characters make them up.
        for word in (word for x in page.results if not x.title.isascii() for word in words(x.title[:_TITLE_CHARS])):
            self._title_words |= dict.fromkeys([word] * is_unspaced(word) + characters_of(word))
        self._title_words.pop(listing.query, None)
        self.division.note(listing, page.results, new)
        if listing.pages == 1 and not listing.readings:
            self.lexicon.mark_asked(listing.query)
            self._tries[listing.origin] += 1
            if listing.total and listing.origin.startswith("band:"):
                band = int(listing.origin.removeprefix("band:"))
                self._shown += _SMOOTHING * (band - math.log2(listing.total) - self._shown)
            self.selects.note(listing, self._base_of(listing), new, is_first_list=is_first_list)
        self._requests += 1
        for origin in self._expected:
            self._gained[origin] *= _MEMORY
            self._expected[origin] *= _MEMORY
        self._gained[listing.origin] += new
        self._expected[listing.origin] += self._recent_gain
        self._recent_gain += max(1 / self._requests, _SMOOTHING) * (new - self._recent_gain)

    def _unasked_section(self) -> ResultList | None:
        """Return the next section. Those within the first list are left, once some have shown that it has them all."""
        asked, first = self._lists.asked, self._lists.everything
        within = {url for url in self.sections if url.startswith(self._within_first)}
        tried = [x for x in asked.values() if x.target in within and x.rows] if within else []
        has_all = first and self._lists.is_whole(first) and all(x.known == x.rows < first.rows for x in tried)
        left = within if has_all and len(tried) >= _FILTERS_TRIED else ()
        sections = (ResultList("", "section", target=url) for url in self.sections if url not in left)
        return next((section for section in sections if section.key not in asked), None)

    def _is_worth_holding(self, listing: ResultList) -> bool:
        """Any other query would end a list that rests on a session, so it goes on for less than another would."""
        return self._gain_of_paging(listing) >= min(_PAGING * self._recent_gain, 1)

    def _gain_of_paging(self, listing: ResultList) -> float:
        left = (
            self._lists.page_size
            if listing.total is None
            else min(listing.total, self._lists.cap or listing.total) - listing.rows
        )
        # The first page of any list holds the records that many lists hold, so the next one tends to be newer.
        share = listing.recent + _DEEPER * self._recent_gain / self._lists.page_size / listing.pages
        return min(max(left, 1), self._lists.page_size) * max(min(share, 1.0), self._surely_new_share(listing))

    def _surely_new_share(self, listing: ResultList) -> float:
        """The share of a list's unread rows that must be new, because its total exceeds the records that are in."""
        if listing.total is None and not (self._lists.cap or listing.query or listing.values):
            return 2 * listing.recent  # the empty query lists all, if it lists anything
        if self._lists.cap or listing.total is None or listing.total <= listing.rows:
            return 0.0
        return min((listing.total - self._lists.held()) / (listing.total - listing.rows), 1.0)

    def _longest_uncapped(self) -> ResultList | None:
        """The list that has to be read to its end anyway, so that other queries would only find its records twice."""
        longest = max(self._lists.open, key=lambda listing: (not listing.query, listing.total or 0), default=None)
        return longest if longest and self._surely_new_share(longest) > _WORTH_READING else None

    def _scout(self, longest: ResultList) -> ResultList | None:
        """A word that most records have. It may list the whole source, which is worth knowing before paging a part."""
        pages_left = ((longest.total or 0) - longest.rows) / self._lists.page_size
        is_long = (
            longest.rows > _USUAL_CAP and longest.query and self._tries["scout"] < min(_MAX_SCOUTS, pages_left / 2)
        )
        if is_long and self._makes_queries and not self.seeds.only_topic and (word := self.lexicon.commonest()):
            scout = self._query(word, "scout")
            return scout if self.lexicon.share(word) >= _COMMON_SHARE and not self._is_asked(scout) else None
        return None

    def _first_query(self) -> ResultList | None:
        if self.has_box and (given := self._next_given()):
            return given
        terms = (self.seeds.keyword, *self.seeds.description.also)
        first = [self._query(term, "keyword") for term in terms if term] if self._makes_queries else []
        if self.seeds.only_topic and not self.seeds.only_given:
            first += [ResultList("", "subject", self.selects.needed | values) for values in self._picker.choices]
        if self.wants_everything:
            first.append(self._query("", "empty"))
        if self._makes_queries and not self.seeds.only_topic:
            first += [self._query(text, "probe") for text in self.seeds.probed]
        return next((listing for listing in first if not self._is_asked(listing)), None)

    def _queries(self) -> Iterator[ResultList]:
        if combination := self.selects.combination(self._queries_for_parts(), self._is_asked):
            yield combination
        may_guess = not (self._lists.held() or self.seeds.only_given)
        if may_guess and (guess := self.selects.guess(self.seeds.keyword * self.seeds.only_topic, self._is_asked)):
            yield guess
        if self._lists.cap or not self.seeds.only_given:
            yield from self.selects.variants(self._bases(), self._is_asked)
        if self._makes_queries:
            yield from self._worded()

    def _worded(self) -> Iterator[ResultList]:
        seeds, lexicon = self.seeds, self.lexicon
        pools = {
            "entity": seeds.entities,
            "search": self._searches.fitting,
            "title": () if seeds.only_topic else reversed(self._title_words),
            "starter": () if lexicon.records or seeds.only_topic else self._starters,
        }
        for origin, pool in pools.items():
            fitting = (self._query(text, origin) for text in pool if self._may_match(text, is_seen=origin == "title"))
            if listing := next((listing for listing in fitting if not self._is_asked(listing)), None):
                yield listing
        everything = self._lists.everything
        if seeds.only_topic and not (everything and everything.rows and self._lists.is_whole(everything)):
            terms = (self._query(term, "term") for term in self._picker.terms() if len(term) >= self._shortest)
            yield from islice((listing for listing in terms if not self._is_asked(listing)), 1)
        if seeds.only_topic and self._lists.cap is None:
            return
        for band, word in lexicon.best_of_each_band().items():
            listing = self._query(f"{seeds.keyword} {word}" if seeds.only_topic else word, f"band:{band}")
            if self._is_asked(listing) or len(listing.query) < self._shortest:
                lexicon.mark_asked(word)
            else:
                yield listing

    def _may_match(self, text: str, *, is_seen: bool) -> bool:
        return len(text) >= self._shortest and (is_seen or not self.lexicon.records or self.lexicon.knows(text))

    def _query(self, text: str, origin: str) -> ResultList:
        return ResultList(text, origin, dict(self.selects.needed))

    def _queries_for_parts(self) -> Iterator[str]:
        """The empty query if it lists anything, or nothing else has; otherwise the words that have been asked."""
        asked = [x for x in self._lists.asked.values() if x.pages] if self.selects.divides else []
        may_list_all = self.wants_everything and (not self._lists.held() or any(x.rows for x in asked if not x.query))
        if may_list_all or not self.has_box:
            yield ""
        else:
            longest_first = sorted((x for x in asked if x.query), key=lambda x: -x.rows)
            yield from list(dict.fromkeys(x.query for x in longest_first))[:_MAX_QUERIES_PER_PART]

    def _gain_of_asking(self, listing: ResultList) -> float:
        """The gain of the query's origin relative to the source's, starting from a guess."""
        guess = _UNTRIED
        if listing.origin.startswith("band:"):
            # Under a cap, the best word is about as common as the cap is long. Without one, the commoner the better.
            band = int(listing.origin.removeprefix("band:"))
            fitting = (
                math.log2(self._lists.cap * _FIT) + self._shown if self._lists.cap else math.log2(self.lexicon.records)
            )
            guess = 1 / (1 + _MISFIT_PER_BAND * abs(band - fitting))
        weight = _GUESS_WEIGHT * (self._recent_gain + 0.1)
        return (self._gained[listing.origin] + weight * guess) / (self._expected[listing.origin] + weight)

    def _bases(self) -> list[ResultList]:
        """The queries that a select may narrow: the longest ones, and of those already narrowed only the cut."""
        cap, needed = self._lists.cap or math.inf, self.selects.needed
        usable = (x for x in self._lists.asked.values() if x.is_refused or x.rows >= cap or x.values == needed)
        firsts = () if self.lexicon.records else ("keyword", "empty")
        usable = (x for x in usable if not x.target)
        listed = (x for x in usable if x.rows or x.is_refused or not self.has_box or x.origin in firsts)
        return sorted(listed, key=lambda x: (len(x.values), -(x.total or x.rows)))[
            : _MAX_BASES if self.has_box else None
        ]

    def _base_of(self, variant: ResultList) -> ResultList | None:
        name = variant.origin.removeprefix("select:")
        values = self.selects.needed | {n: v for n, v in variant.values.items() if n != name}
        return self._lists.asked.get(replace(variant, values=values).key)

    def _next_given(self) -> ResultList | None:
        waiting = self._given
        while waiting and self._is_asked(self._query(waiting[-1], "given")):
            waiting.pop()
        return self._query(waiting[-1], "given") if waiting else None

    def _is_asked(self, listing: ResultList) -> bool:
        return listing.key in self._lists.asked
