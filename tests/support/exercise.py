"""Everything that reads a reply or learns from it, for property tests and the fuzzer."""

import asyncio
import json

from smartcrawler.forms.detection import detect_forms
from smartcrawler.forms.endpoint import stored_form
from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.forms.scripted import needs_rendering
from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.platforms.html import messages
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.details import read_details
from smartcrawler.harvest.platforms.html.pager import Pager
from smartcrawler.harvest.platforms.registry import describe
from smartcrawler.harvest.platforms.replies import ReplyReader
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.barriers import barrier_on
from smartcrawler.pages.notices import notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.robots import Rules, as_text
from smartcrawler.pages.sitemaps import read_sitemap
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import stem, words
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import FetchResult
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.store.state.journal import decode_event, encode_event
from smartcrawler.topic.judges import VocabularyJudge
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.sample import commonest_words, prose_of
from tests.support.reading import next_request

ADDRESS = locate("http://example.org/a/b?q=bird")
PIECES = [
    *("<form>", '<form method=post action="', "</form>", "<input name=q", "<input type=", "submit", "hidden", "image"),
    *("<select name=s>", "<option>", "<button>", "<textarea>", "<label for=q>", " id=q", " form=f", " formaction="),
    *('<a href="', "</a>", '<base href="', '<link rel=canonical href="', '<iframe src="', "<frameset>", "<template>"),
    *('<meta http-equiv=refresh content="0;url=', "<meta charset=", "utf-16", "<svg>", "<title>", "<noscript>", "<!--"),
    *("<table>", "<tr>", "<td>", "<th>", "<ul><li>", "<li>", "<dl><dt>", "<dd>", "<div>", "</div>", "<main>", "<h2>"),
    *('<script type="application/ld+json">', '{"@type":"SearchAction","target":"', '"}', "</script>", "{query}"),
    *("http://", "//", "[", "]", "%", "%zz", "\\", "?", "#", ":", "@", "..", "xn--", "\0", "é", "鳥", "&#xD800;", "²"),
    *('"', ">", " ", "bird", "Search", "Next", "2", "1-10 of 35", " itemprop=", " itemscope", " hidden"),
    *("•\u0300\u0301", "I agree", "Terms", "Error", "<nav>", "<h1>"),
]


def exercise(content):
    """Read the bytes in every way, and check what must hold for any input."""
    page = Page(ADDRESS, content, {"content-type": "text/html"})
    assert 0 <= Keyword("bird").score(page.title, page.text, page.language) <= 1
    assert page.fingerprint
    assert "\0" not in page.text + page.title
    for link in page.links:
        assert locate(link.address.url).key == link.address.key
        reason_to_skip(link)
    described = describe(Reply(ADDRESS.url, 200, content, None), ADDRESS.url, ADDRESS.key)
    for form in detect_forms(page) + (described.forms if described else []):
        assert stored_form(json.loads(json.dumps(form.to_dict()))).id == form.id
        if form.searchable:
            assert form.submit("héron & egret").url.startswith(("http://", "https://"))
            assert not any(field.type in ("password", "file") for field in form.fields)
    needs_rendering(page), page.canonical, page.directives, next_request(page, 1), barrier_on(page), notice_on(page)
    assert all(map(stem, words(page.text)))
    messages.access_barrier(page), messages.exports(page), read_sitemap(ADDRESS, content)
    frame = Boilerplate()
    frame.add(page)
    for result in [
        *listed_in(content, page),
        *listed_in(content, None),
        read_details(page, Result(None, "", ""), frame),
    ]:
        json.dumps([result.title, result.text, result.data], allow_nan=False)
    exercise_frontier(page)
    Rules(as_text(content), "SmartCrawler").allow(ADDRESS.url)


def listed_in(content, page):
    """The results of a reply, which is read as JSON if it has no page."""
    search, reply = Form.from_pattern(ADDRESS.url, f"{ADDRESS.url}?q={{query}}"), Reply(ADDRESS.url, 200, content, page)
    reading = ReplyReader("q", Pager(None)).read(reply, search.submit("bird"), ResultList("bird", "given"), search)
    found = asyncio.run(reading)
    return found.results if found else []


def exercise_frontier(page):
    """Rank the page as a provider's hits and as the entry of several relevant sites, by way of the journal."""
    frontier = Frontier(Keyword("bird"), Bounds(), LocatorOptions(["engine"]), VocabularyJudge())
    hits = [Hit(link.address.url, link.anchor, page.text[:1000]) for link in page.links[:5]]
    events = [Answer(Query("engine", "keyword", "bird"), [Hit("http://hit.example/", page.title, page.text), *hits])]
    for url in (ADDRESS.url, "http://b.example/", "http://c.example/"):
        terms = commonest_words(prose_of(page))
        shown = {"title": page.title, "fingerprint": page.fingerprint, "terms": terms, "links": page.links}
        events.append(FetchResult(url, url, "entry", score=0.9, **shown))
    for event in events:
        frontier.apply(decode_event(json.loads(json.dumps(encode_event(event)))))
    frontier.rerank()
    assert frontier.sites[ADDRESS.site].is_relevant
    assert frontier.best_query(lambda name: True) or frontier.best_candidate(lambda site: True)
    json.dumps(frontier.export(), allow_nan=False)
