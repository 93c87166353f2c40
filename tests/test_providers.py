"""Each provider against a loopback server that replies as its API does."""

import pytest

from smartcrawler.providers.base import Query
from smartcrawler.providers.engines import Brave, Marginalia, Mwmbl, Searxng
from smartcrawler.providers.wikipedia import Wikipedia
from tests.support.sites import Reply, as_json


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
        (Mwmbl(), "q=a.org"),
        (Marginalia(), "query=links%3Aa.org"),
        (Searxng("http://s.test"), "q=%22a.org%22"),
        (Brave(), "q=%22a.org%22"),
    ],
)
def test_each_provider_asks_for_backlinks_in_its_own_way(provider, asked):
    assert asked in provider.url_for(Query(provider.name, "backlink", "a.org:8080"))
