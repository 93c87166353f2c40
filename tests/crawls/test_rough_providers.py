"""Crawls that start from providers which behave as the real ones do."""

import json
import os
from urllib.parse import urlsplit

import pytest

from tests.support import providers
from tests.support.repository import Repository
from tests.support.sites import Reply, as_json, as_proxy, redirect

SITES = {f"site{n}.test": providers.deep_site(n) for n in range(300)}


@pytest.fixture
def behind_proxy(project, serve):
    """Makes each provider's pages its server, NAME.test, among 300 deep sites. Returns the proxy."""

    def start(path="", **servers):
        proxy = serve(as_proxy(SITES | {f"{name}.test": pages for name, pages in servers.items()}))
        project.environment |= {"http_proxy": proxy.url, "https_proxy": proxy.url}
        project.configure(providers=",".join(servers), **{f"{n}_url": f"http://{n}.test{path}" for n in servers})
        return proxy

    return start


def urls(*numbers):
    return [f"http://site{n}.test/" for n in numbers]


def calls(proxy, provider):
    return [visit for visit in proxy.log if urlsplit(visit.target).hostname == f"{provider}.test"]


def test_wikipedia_is_searched_backwards_and_its_articles_are_read(project, behind_proxy):
    wikipedia = providers.Wikipedia()
    proxy = behind_proxy("/w/api.php", wikipedia=wikipedia.pages)

    crawl = project.crawl("site_locator", max_requests=600)

    asked = calls(proxy, "wikipedia")
    read = {visit.path for visit in asked if visit.path.startswith("/wiki/")}
    assert sum(visit.given.get("list") == "exturlusage" for visit in asked) >= 10
    assert any("Citer" in path for path in read)
    assert len(read) >= 0.8 * len(wikipedia.titles)
    assert sum(row["searchable"] for row in crawl.rows("site")) >= 50
    assert all(row["site"] in SITES for row in crawl.rows("site"))


def test_refused_articles_are_given_up_and_told(project, behind_proxy):
    proxy = behind_proxy("/w/api.php", wikipedia=providers.Wikipedia(refuses_articles=True).pages)
    project.configure(contact="you@example.org")

    crawl = project.crawl("site_locator")

    assert len(proxy.log) <= 15
    assert "Going on without Wikipedia, whose articles fail: status 403; set SMARTCRAWLER_CONTACT" in crawl.err
    assert "A page was not read: status 403 (10 times" in crawl.out
    assert "SMARTCRAWLER_CONTACT is an example" in crawl.err
    assert not any("example.org" in visit.headers["user-agent"] for visit in proxy.log)


def test_searxngs_suspended_engines_end_nothing(project, behind_proxy):
    behind_proxy(searxng=providers.searxng(urls(*range(10)), {f"site{n}.test": urls(n + 100) for n in (0, 9)}))

    crawl = project.crawl("site_locator", kinds="site")

    assert crawl.urls("site") == sorted(urls(*range(10), 100, 109))
    assert "Going on without" not in crawl.err


def test_a_query_that_always_fails_is_given_up_and_its_provider_is_not(project, behind_proxy):
    proxy = behind_proxy("/search", marginalia=providers.marginalia(urls(1, 2, 3), too_slow="links:site1.test"))

    crawl = project.crawl("site_locator")

    backlinks = [visit.given["query"] for visit in calls(proxy, "marginalia") if "links:" in visit.given["query"]]
    assert sorted(backlinks) == [f"links:site{n}.test" for n in (1, 1, 2, 3)]
    assert "Going on without the backlink query 'site1.test' to marginalia: status 504" in crawl.err
    assert "Going on without marginalia" not in crawl.err


def test_mwmbl_gets_its_key_and_no_host_names(project, behind_proxy):
    proxy = behind_proxy("/search", mwmbl=providers.mwmbl(urls(1, 2)))
    project.configure(mwmbl_key="key-0123456789")

    crawl = project.crawl("site_locator", kinds="site")

    assert crawl.urls("site") == urls(1, 2)
    assert not any(".test" in visit.given["q"] for visit in calls(proxy, "mwmbl"))
    assert {visit.headers["x-api-key"] for visit in calls(proxy, "mwmbl")} == {"key-0123456789"}


def test_datacite_is_paged_and_asked_for_other_forms_of_the_word(project, behind_proxy):
    texts = ["birds at sea", "bird rings", "a bird atlas", "bird song", "fossil fish"]
    listed = {None: "bird data with no address"} | dict(zip(urls(*range(5)), texts, strict=True))
    behind_proxy("/reference-repositories", datacite=providers.datacite(listed))

    crawl = project.crawl("site_locator", keyword="bird!", kinds="site")

    assert crawl.urls("site") == urls(0, 1, 2, 3)


def test_the_list_of_portals_is_downloaded_once_and_outlasts_an_outage(project, behind_proxy):
    entries = [
        {"name": "Seabirds", "description": "Counts of birds at sea", "link": "http://site1.test"},
        {"name": "Atlas", "description": "Maps", "tags": ["Bird", 2020], "link": "http://site2.test"},
        {"name": "Old bird data", "description": "", "link": "http://site3.test", "status": "inactive"},
        {"name": "Birdsville council", "description": "Roads", "link": "http://site4.test"},
    ]
    server = {"/list": redirect("/file"), "/file": Reply(providers.portals(entries))}
    proxy = behind_proxy("/list", portals=server)

    assert [project.crawl("site_locator", kinds="site").urls("site") for _ in range(2)] == [urls(1, 2)] * 2
    assert len(calls(proxy, "portals")) == 2

    [kept] = (project.folder / "cache/smartcrawler").iterdir()
    os.utime(kept, (0, 0))
    server["/file"] = "<h1>Sign in to this network</h1>"
    assert project.crawl("site_locator", keyword="atlas", kinds="site").urls("site") == urls(2)
    assert len(calls(proxy, "portals")) == 4


def test_the_endpoint_that_a_registry_names_is_tried(project, serve):
    site = serve(Repository().pages())
    endpoints = [{"type": "oaipmh20", "url": f"{site.url}/oai?verb=Identify"}]
    entry = {"name": "Birds", "description": "", "link": site.url, "endpoints": endpoints}
    registry = serve({"/list": Reply(providers.portals([entry]))})
    project.configure(providers="portals", portals_url=f"{registry.url}/list", allow_private=True)

    assert [form["protocol"] for form in project.crawl("site_locator").rows("form")] == ["oai-pmh"]


def test_the_registries_of_the_life_sciences_name_their_live_databases(project, behind_proxy):
    entries = {
        "a": {"name": "A", "homepage": urls(3)[0], "description": "Genes", "keywords": ["birds"]},
        "gone": {"name": "Bird genes", "homepage": urls(4)[0], "deprecated": True},
        "terms": {"name": "Bird anatomy", "homepage": urls(5)[0], "mappings": {"obofoundry": "x"}},
        "homeless": {"name": "Bird calls"},
    }
    tools = dict.fromkeys([*urls(0, 1, 2), None], "bird genomes") | {urls(9)[0]: "fern genomes"}
    registry = {"/": Reply(json.dumps(entries, indent=2))}
    proxy = behind_proxy("/", biotools=providers.biotools(tools), bioregistry=registry)

    crawl = project.crawl("site_locator", kinds="site")

    assert crawl.urls("site") == urls(0, 1, 2, 3) and "WARNING" not in crawl.err
    assert len(calls(proxy, "bioregistry")) == 1


def test_a_german_keyword_is_searched_for_in_english_without_what_is_struck(project, behind_proxy):
    engine = {"/search": as_json({"results": []})}
    proxy = behind_proxy("/", wikidata=providers.wikidata({urls(1)[0]: "database of birds"}), searxng=engine)

    crawl = project.crawl("site_locator", keyword="vögel", strike="poultry")

    asked = {visit.given["q"] for visit in calls(proxy, "searxng")}
    assert {"vögel", "bird", "oiseau", "avifauna", "seabird"} <= asked and not asked & {"poultry", "aves", "🐦"}
    assert [row["relevant"] for row in crawl.rows("site")] == [True]
    assert "synonyms: bird, oiseau, avifauna\n  narrower: seabird\n" in crawl.out
    assert "- Narrower terms: seabird" in project.run("report", "vögel", "--log").out


def test_a_crawl_goes_on_when_wikidata_gives_no_terms(project, behind_proxy):
    timeout = Reply("SPARQL-QUERY: queryStr=...\njava.util.concurrent.TimeoutException")
    project.configure(provider_calls=1)
    behind_proxy("/", wikidata={"/": timeout}, searxng=providers.searxng(urls(1), {}))

    crawl = project.crawl("site_locator", kinds="site")

    assert "Going on without other terms from Wikidata" in crawl.err and crawl.urls("site") == urls(1)
