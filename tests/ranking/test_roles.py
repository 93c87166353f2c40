"""A form's role, from its place on its site and from a trial query. The sites speak a language that nobody knows."""

import asyncio

import pytest

from smartcrawler.harvest.probe import Probe
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Query
from smartcrawler.ranking.events import FetchResult, ProbeResult, Sighting
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.topic.judges import VocabularyJudge
from smartcrawler.topic.keyword import Keyword
from tests.support.harvesting import HOME, as_reply
from tests.support.reading import forms_in, read
from tests.support.sites import SEARCH_FORM, Reply, word

BOX, SECOND = (Sighting(name, None, 0.0, f"/{name}", can_be_probed=True) for name in ("box", "second"))
MENU = {f"/{word(n)}/": f"{word(n)} {word(n + 50)}" for n in range(4)}


def explored(*pages, probes=False):
    """A frontier that has read a relevant site's pages, each given by its forms."""
    frontier = Frontier(Keyword("bird"), Bounds(probes=probes), LocatorOptions(["engine"]), VocabularyJudge())
    frontier.apply(Answer(Query("engine", "keyword", "bird"), []))
    for n, forms in enumerate(pages):
        url = f"http://a.test/{n or ''}"
        links = [Link(locate(f"http://a.test/{n + 1}"), word(n))]
        terms = dict.fromkeys(map(word, range(30)), 1)
        kind = "body" if n else "entry"
        frontier.apply(FetchResult(url, url, kind, score=0.9, fingerprint=url, terms=terms, forms=forms, links=links))
    return frontier, frontier.sites["a.test"]


def test_a_box_on_every_page_is_a_site_search_and_a_second_form_is_a_database():
    _, site = explored([BOX], [BOX], [BOX, SECOND])

    box, second = site.forms.by_id.values()
    assert (site.forms.role_of(box), site.forms.reason_for(box)) == ("site_search", "it is repeated on every page")
    assert site.forms.role_of(second) == "database"
    assert "another action" in site.forms.reason_for(second)


def test_a_box_neither_ends_a_visit_nor_hastens_the_reverse_search_as_a_database_does():
    def priorities(*pages):
        frontier, site = explored(*pages)
        return frontier.best_in(site)[0], frontier.best_query(lambda name: True)[0]

    formless, boxed, deep = priorities([], []), priorities([BOX], [BOX]), priorities([], [SECOND])

    assert boxed == formless
    assert deep[0] < formless[0] / 2
    assert deep[1] > formless[1]


def test_a_probe_outweighs_the_place_and_is_offered_once():
    frontier, site = explored([BOX], [BOX], probes=True)
    assert list(site.exploration.probes) == ["box"]

    frontier.apply(ProbeResult("a.test", "box", 2, "database", "it lists records"))

    assert (site.is_find, site.requests, site.exploration.probes) == (True, 4, {})


def framed(content):
    menu = "".join(f'<li><a href="{path}">{label}</a>' for path, label in MENU.items())
    return f"<title>{word(9)}</title><header>{SEARCH_FORM}</header><nav><ul>{menu}</ul></nav><main>{content}</main>"


def listing(paths, query, extra=""):
    rows = (f'<li><a href="{at}">{word(n + 70)} {query}</a><p>{word(n + 90)} {query}</p>{extra}' for n, at in paths)
    return Reply(framed(f"<ol>{''.join(rows)}</ol>"))


def trial_of(answer):
    home = framed(f"<p>{word(20)} {word(21)}</p>")
    [form], asked = forms_in(home, HOME), []
    linked = {locate(HOME + path[1:]).key for path in MENU}
    probe = Probe(form, read(home, HOME), ["bird"], linked, is_likely=False)
    while request := probe.next_request():
        asked.append(request.submission.url.partition("q=")[2].replace("+", " "))
        asyncio.run(probe.read(as_reply(request.submission.url, answer(asked[-1]))))
    assert len(asked) <= 2
    return probe.trial


FIELDS = f"<dl><dt>{word(5)}<dd>12<dt>{word(6)}<dd>{word(7)}</dl>"
RECORDS = [(n, f"/r/{n + 100}") for n in range(8)]


@pytest.mark.parametrize(
    ("answer", "role", "reason"),
    [
        (lambda q: listing(enumerate(MENU), q), "site_search", "lists the site's own pages"),
        (lambda q: listing(RECORDS * (q == "bird"), q), "database", "'bird' lists 8 records that no link led to"),
        (lambda q: listing(RECORDS, q, FIELDS), "database", "with fields"),
        (lambda q: listing([], q), None, "lists nothing"),
        (lambda q: Reply("", 500), None, "brought no answer"),
    ],
)
def test_a_trial_query_tells_records_from_the_sites_own_pages(answer, role, reason):
    trial = trial_of(answer)

    assert trial.role == role
    assert reason in trial.reason
