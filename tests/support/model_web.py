"""A made-up web that answers a frontier's requests with events, without any HTTP."""

import random
from collections import Counter

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import FetchResult, Sighting
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.topic.judges import VocabularyJudge
from smartcrawler.topic.keyword import Keyword
from tests.support.sites import word

SITES = 150
TOPIC_WORDS, OTHER_WORDS = [word(n) for n in range(40)], [word(n) for n in range(100, 900)]
ANCHORS = ["search", "catalogue", "about", "links", "news 2020", "contact", *map(word, range(900, 912))]


def new_frontier():
    frontier = Frontier(Keyword("mammal"), Bounds(max_pages=12), LocatorOptions(["engine"]), VocabularyJudge())
    frontier.add_start(locate("http://s0.test/"))
    return frontier


def words_of_site(number, chance):
    """Every third site is on the topic."""
    if number % 3:
        return chance.sample(OTHER_WORDS, 22)
    return ["mammal"] * chance.choice([0, 2, 3]) + chance.sample(TOPIC_WORDS, 20)


def answer(work):
    """The same event for the same query or URL, whenever it is asked for."""
    return _hits(work) if isinstance(work, Query) else _page(work)


def best_work(frontier, can_ask=lambda name: True):
    """What the pull loop would choose, with its priority: the better of the best query and the best candidate."""
    options = frontier.best_query(can_ask), frontier.best_candidate(lambda site: True)
    return max(filter(None, options), key=lambda option: option[0], default=None)


def crawl(frontier, requests):
    """Let the frontier make so many requests, one at a time, and return their events."""
    events = []
    while len(events) < requests and (best := best_work(frontier)):
        frontier.take(best[1])
        events.append(answer(best[1]))
        frontier.apply(events[-1])
    return events


def _hits(query):
    chance = random.Random(repr(tuple(query)))
    numbers = chance.sample(range(SITES), 5)
    hits = [Hit(f"http://s{n}.test/", "", " ".join(words_of_site(n, chance)[:8])) for n in numbers]
    return Answer(query, hits, None if query.cursor else "2")


def _page(candidate):
    address = candidate.address
    chance, number = random.Random(address.url), int(address.site[1:].partition(".")[0])
    result = FetchResult.of(candidate)
    if candidate.kind == "sitemap" or chance.random() < 0.08:
        result.failure = "missing" if candidate.kind == "sitemap" else chance.choice(["missing", "failed"])
        return result
    words = words_of_site(number, chance)
    result.fingerprint, result.terms, result.score = address.url, dict(Counter(words)), 0.25 * words.count("mammal")
    if chance.random() < (0.7 if address.path.endswith(("search", "catalogue")) else 0.04):
        result.forms = [Sighting(address.url, chance.choice(["database", "database", "site_search"]))]
    folder = f"{address.origin}/{word(chance.randrange(3))}"
    result.links = [
        *(Link(locate(f"{folder}/{text}?view={chance.randrange(2)}"), text) for text in chance.sample(ANCHORS, 4)),
        *(
            Link(locate(f"http://s{n}.test/"), " ".join(words_of_site(n, chance)[:2]))
            for n in chance.sample(range(SITES), 4 if address.path.endswith("links") else 1)
        ),
    ]
    return result
