"""A frontier's crawl of the simulated web without Scrapy, HTTP or a database, which is several times as quick.

Pages are read by the real readers. Requests are counted as a crawl would spend them, and a probe is told the truth.
"""

from collections.abc import Iterator
from urllib.parse import urlsplit

from smartcrawler.forms.detection import detect_forms
from smartcrawler.pages.links import distinct
from smartcrawler.pages.notices import is_parked
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import Candidate, Event, FetchResult, ProbeResult, Sighting
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.topic.interpreter import Interpreter, OwnWords
from smartcrawler.topic.sample import commonest_words, is_general, prose_of

PROVIDER = "searxng"
_REQUESTS_FOR_ROBOTS = {"moved": 2, "down": 3}


class DryRun:
    def __init__(self, web, frontier: Frontier, interpreter: Interpreter | None = None) -> None:
        self._interpreter = interpreter
        if interpreter:
            frontier.apply(interpreter.topic)
            frontier.apply(interpreter.first_words)
        self.web, self.frontier, self.spent = web, frontier, 0
        self._greeted: set[str] = set()
        self._actions: dict[str, str] = {}

    def events(self, budget: int) -> Iterator[Event]:
        """Each once it has been applied."""
        while self.spent < budget and (work := self._next_work()):
            self.frontier.take(work)
            ask = self._search if isinstance(work, Query) else self._probe if work.kind == "probe" else self._fetch
            self.frontier.apply(event := ask(work))
            yield event
        self.frontier.rerank()

    def crawl(self, budget: int) -> None:
        for _ in self.events(budget):
            pass

    def _next_work(self) -> Candidate | Query | None:
        options = self.frontier.best_query(lambda provider: True), self.frontier.best_candidate(lambda site: True)
        best = max(filter(None, options), key=lambda option: option[0], default=None)
        if best is None and self.frontier.has_news:
            self.frontier.rerank()
            return self._next_work()
        return best and best[1]

    def _learn(self, words: OwnWords) -> None:
        if not words.affinities.keys() <= self.frontier.locator.assessor.own_words.keys():
            self.frontier.apply(words)

    def _search(self, query: Query) -> Answer:
        self.spent += 1
        number = int(query.cursor or 1)
        hits = [Hit(hit["url"], hit["title"], hit["content"]) for hit in self.web.engine.search(query.text, number)]
        if self._interpreter:
            new = (hit for hit in hits if locate(hit.url).site not in self.frontier.sites)
            self._learn(self._interpreter.read_snippets(f"{hit.title}. {hit.snippet}" for hit in new))
        return Answer(query, hits, str(number + 1) if hits else None)

    def _probe(self, candidate: Candidate) -> ProbeResult:
        site, action = candidate.address.site, self._actions[candidate.form]
        layout = self.web.layout(self.web.sites[site])
        if not layout.allows(action):
            return ProbeResult(site, candidate.form, 0, None, "")
        self.spent += 1
        return ProbeResult(site, candidate.form, 1, "database" if action == layout.search_action else "site_search", "")

    def _fetch(self, candidate: Candidate) -> FetchResult:
        address, result = candidate.address, FetchResult.of(candidate)
        site = self.web.sites[address.site]
        if address.site not in self._greeted:
            self._greeted.add(address.site)
            self.spent += _REQUESTS_FOR_ROBOTS.get(site.state, 1)
        if site.state == "down" or not self.web.layout(site).allows(address.path):
            result.failure = "blocked"
            return result
        self.spent += 1
        reply = self.web.answer(address.url)
        reply = self.web.answer(reply.location) if reply.location else reply
        page = Page(locate(address.url), reply.body.encode(), {"content-type": "text/html; charset=utf-8"})
        if reply.status != 200 or (candidate.kind == "entry" and is_parked(page)):
            result.failure = "parked" if reply.status == 200 else "missing"
        else:
            self._read(page, result)
        return result

    def _read(self, page: Page, result: FetchResult) -> None:
        result.title, result.fingerprint, result.links = page.title, page.fingerprint, distinct(page.links)
        keyword, site = self.frontier.settings[0], self.frontier.sites[page.address.site]
        result.score = keyword.score(page.title, page.text)
        if site.is_undecided or result.kind == "entry":
            result.terms, result.phrases = commonest_words(prose_of(page)), keyword.phrases_in(page.text)
            result.is_general = is_general(prose_of(page))
            if self._interpreter:
                result.embedding, words = self._interpreter.read_page(prose_of(page))
                self._learn(words)
        for form in filter(lambda form: form.searchable, detect_forms(page)):
            self._actions[form.id] = urlsplit(form.action).path
            result.forms.append(Sighting(form.id, None, form.database_odds, form.target, form.in_frame, True))
