"""Each provider against a loopback server that replies as its API does."""

import json
from urllib.parse import urlencode

import pytest

from smartcrawler.errors import BadInputError
from smartcrawler.options.config import Config
from smartcrawler.providers import Answer, Hit, Provider, ProviderError, Query
from smartcrawler.providers.base import RefusedError, ThrottledError
from smartcrawler.providers.engines import Brave, Marginalia, Searxng
from smartcrawler.providers.gate import Gate
from smartcrawler.providers.wikidata import Wikidata
from smartcrawler.providers.wikipedia import Wikipedia
from tests.support.providers import wikidata
from tests.support.sites import Reply, Visit, as_json, reply_of


def listed(urls, snippet):
    return [{"url": url, "title": "Bird", snippet: "a bird"} for url in urls]


def wikipedia(urls, more):
    return {"query": {"search": [{"title": url[7:-1]} for url in urls], "exturlusage": []}} | (
        {"continue": {"sroffset": 20}} if more else {}
    )


# How each gives a page of results, and the parameter that asks for the second.
APIS = {
    "wikipedia": (wikipedia, ("sroffset", "20")),
    "mwmbl": (lambda urls, more: {"results": listed(urls, "content")}, None),
    "marginalia": (lambda urls, more: {"results": listed(urls, "description"), "pages": 2}, ("page", "2")),
    "searxng": (lambda urls, more: {"results": listed(urls, "content")}, ("pageno", "2")),
    "brave": (lambda urls, more: {"web": {"results": listed(urls, "description")}} if urls else {}, ("offset", "1")),
}


def test_all_providers_page_and_outlast_throttled_broken_and_empty_replies(project, serve):
    def api(name):
        reply, _ = APIS[name]
        hits = [f"http://127.0.3.{list(APIS).index(name) + 1}:9/", "http://127.0.3.9:9/"]
        replies = iter([Reply("busy", 429, {"Retry-After": "0"}), Reply("{broken"), as_json(reply(hits, True))])
        return {"/api": (answer := lambda visit: next(replies, as_json(reply([], False)))), "/api/search": answer}

    servers = {name: serve(api(name)) for name in APIS}
    project.configure(
        providers=",".join(APIS),
        brave_key="key",
        **{f"{name}_url": f"{site.url}/api" for name, site in servers.items()},
    )

    crawl = project.crawl("site_locator", kinds="site")

    assert sorted(row["site"] for row in crawl.feed) == [f"127.0.3.{n}:9" for n in (2, 3, 4, 5, 9)]
    assert "/wiki/127.0.3.1:9" in servers["wikipedia"].paths
    for name, (_, second_page) in APIS.items():
        assert second_page is None or any(second_page in visit.given.items() for visit in servers[name].log), name
    assert not any(visit.path == "/robots.txt" for visit in servers["brave"].log)


@pytest.mark.parametrize(
    ("provider", "asked"),
    [
        (Wikipedia(), "list=exturlusage&euquery=%2A.a.org"),
        (Marginalia(), "query=links%3Awww.a.org"),
        (Searxng("http://s.test"), "q=%22a.org%22"),
        (Brave(), "q=%22a.org%22"),
    ],
)
def test_each_provider_asks_for_backlinks_in_its_own_way(provider, asked):
    assert asked in provider.url_for(Query(provider.name, "backlink", "www.a.org:8080"))


@pytest.mark.parametrize(
    ("provider", "status", "body", "advice"),
    [
        (Brave(), 422, b'{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}', "check SMARTCRAWLER_BRAVE_KEY"),
        (Brave(), 402, b"", "quota is spent"),
        (Marginalia(), 429, b"Daily Limit Exceeded", "calls for today are spent"),
    ],
)
def test_a_refusal_says_what_to_change(provider, status, body, advice):
    with pytest.raises(RefusedError, match=advice):
        provider.read(Query(provider.name, "keyword", "bird"), status, body)


def test_a_throttled_provider_is_kept_for_longer_than_a_minutes_limit():
    gate, now = Gate(Marginalia()), 0.0
    while not gate.is_dropped:
        now = gate.ready_at
        gate.fail(now, Query("marginalia", "keyword", "bird"), ThrottledError())

    assert 120 <= now < 300


@pytest.mark.parametrize(
    ("contact", "pause"),
    [("ann@uni.edu", 0.3), ("https://uni.edu/~ann", 0.3), ("www.uni.edu/~ann", 6), ("me", 6), ("you@example.org", 6)],
)
def test_only_a_contact_that_wikimedia_accepts_shortens_the_pause(contact, pause):
    assert Config(contact=contact, language="de").wikipedia.interval == pause


def test_the_language_chooses_wikipedias_edition_and_marginalias_index():
    asked = {p.name: p.url_for(Query(p.name, "keyword", "Vogel")) for p in Config(language="de").build_providers()}

    assert list(asked) == "wikipedia wikidata mwmbl marginalia datacite portals biotools bioregistry".split()
    assert asked["wikipedia"].startswith("https://de.wikipedia.org/")
    assert "lang=de" in asked["marginalia"]


class Own(Provider):
    name = "own"
    public_url = "http://127.0.0.1:9/api"

    def parameters(self, query):
        return {"q": query.text}

    def answer(self, query, reply):
        return Answer(query, [Hit(url, None) for url in reply["urls"]])


def test_a_provider_of_the_users_own_comes_after_ours_and_its_hits_are_tidied():
    config = Config.read({"SMARTCRAWLER_PROVIDERS": f"{__name__}.Own, MWMBL"})
    query = Query("own", "keyword", "owl")

    ours, own = config.build_providers()

    assert (ours.name, own.url_for(query)) == ("mwmbl", "http://127.0.0.1:9/api?q=owl")
    assert own.read(query, 200, b'{"urls": [" http://A.test", "javascript:0", 7]}').hits == [Hit("http://a.test/")]
    with pytest.raises(ProviderError, match="KeyError: 'urls'"):
        own.read(query, 200, b"{}")


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ("wikipaedia", "nor one of wikipedia"),
        ("no_such_module.Own", "cannot import no_such_module.Own"),
        ("json.JSONDecoder", "no subclass of"),
        ([Provider], "must define answer and parameters"),
        ([type("Twin", (Own,), {"name": "brave"})], "'brave' is taken"),
        ([Own, type("Twin", (Own,), {})], "'own' is taken"),
        ([type("Lost", (Own,), {"public_url": ""})], "public_url"),
        ([type("Odd", (Own,), {"kinds": "keyword"})], "kinds of Odd"),
    ],
)
def test_a_provider_that_cannot_work_is_refused_with_the_cause(given, told):
    with pytest.raises(BadInputError, match=f"SMARTCRAWLER_PROVIDERS: .*{told}"):
        Config.read({"SMARTCRAWLER_PROVIDERS": given})


@pytest.mark.parametrize(("keyword", "english"), [("Birds", ["bird"]), ("aves", ["bird"]), ('a"@en } \\', [])])
def test_wikidata_takes_a_keyword_for_its_best_known_class_in_any_language(keyword, english):
    provider = Wikidata("http://w.test/")
    url = f"{provider.url}?{urlencode(provider.terms_parameters(keyword))}"

    reply = reply_of(wikidata(), Visit("GET", url, {}, "", 0, 0))

    terms = provider.terms(json.loads(reply.body))
    assert (terms["english"], terms["narrower"]) == (english, ["poultry", "seabird"] * len(english))
