"""A guest takes no step that a site asks of a person, and keeps its user's searches to itself."""

import pytest

from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, page, redirect
from tests.support.webs import Catalogue

ANUBIS = '<script id="anubis_version" type="application/json">"1"</script><h1>Oh noes!</h1>'
BARRIERS = {
    "cloudflare": Reply(page("Just a moment...", ""), 403, {"cf-mitigated": "challenge"}),
    "aws": Reply("<script src=/answer></script>", 202, {"x-amzn-waf-action": "challenge"}),
    "anubis": ANUBIS + '<meta http-equiv="refresh" content="1; url=/answer?token=1">',
    "own": page("One moment", '<p>We are checking your browser.</p><script>fetch("/answer?n=42")</script>'),
    "terms": page("Conditions of use", '<p>For study only.</p><a href="/answer">I agree</a>'),
    "tacit": page("Welcome", '<p>By continuing you accept our terms.</p><a href="/answer">Continue</a>'),
}


def kind_of(name):
    return "terms" if name in ("terms", "tacit") else "challenge"


def test_barriers_are_reported_and_left_alone_by_in_site(project, serve):
    sites = {name: serve({"*": reply}) for name, reply in BARRIERS.items()}

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in sites.values()))

    assert [(site.paths, crawl.site(site)["status"]) for site in sites.values()] == [(["/"], "blocked")] * len(sites)
    assert crawl.rows("page") == []
    reported = {row["site"]: row["barrier"] for row in project.report()["barriers"]}
    assert reported == {site.name: kind_of(name) for name, site in sites.items()}
    assert "Left for a person to open" in crawl.out


def test_barriers_stop_a_source_with_their_reason(project, serve):
    sites = {
        name: serve(Catalogue().pages | {"/search": redirect("/gate"), "/gate": reply})
        for name, reply in BARRIERS.items()
    }

    crawl = project.crawl("surface", seeds=" ".join(site.url for site in sites.values()))

    reasons = {row["site"]: row["stop_reason"] for row in crawl.rows("form")}
    assert reasons == {site.name: kind_of(name).replace("challenge", "captcha") for name, site in sites.items()}
    assert [site.paths for site in sites.values()] == [["/", "/search", "/gate"]] * len(sites)


@pytest.mark.parametrize("spider", ["in_site", "refresh", "surface"])
def test_a_site_that_begins_to_challenge_is_soon_left(project, serve, spider):
    paths = [f"/record/{n}" for n in range(20)]
    site = serve(Catalogue().pages | {"/": page("Birds", BIRD_TEXT + SEARCH_FORM, *paths * (spider != "surface"))})
    if spider == "refresh":
        project.crawl("in_site", seeds=site.url)
        site.pages["/"] = ANUBIS
        site.log.clear()
    site.pages["*"] = ANUBIS

    crawl = project.crawl(spider, seeds=site.url, status=int(spider == "refresh"))

    assert sum(path in paths or path.startswith("/record") for path in site.paths) <= 4
    assert "it shows a bot challenge" in crawl.out


def test_no_link_accepts_terms_or_changes_a_setting(project, serve):
    links = '<a href="/a">I accept the terms</a><a href="/b">Ich stimme zu</a><a href="/c">Accepted names</a>'
    targets = ["/d?agree=1", "/terms/accept", "/set-language/fr", "/hop", "/terms", "/names?accepted=1"]
    site = serve({"/": page("Birds", BIRD_TEXT + SEARCH_FORM + links, *targets), "/hop": redirect("/e?tos=yes")})

    project.crawl("in_site", seeds=site.url, probe="false")

    assert sorted(site.paths) == ["/", "/c", "/hop", "/names", "/terms"]


def test_a_challenge_that_only_a_script_shows_is_not_answered(chromium, project, serve):
    work = "app.innerHTML = '<h1>Verifying that you are human</h1>'; fetch('/x?n=42').then(() => location.reload())"
    script = Reply(work, headers={"Content-Type": "text/javascript"})
    site = serve({"/": '<div id="app"></div><script src="/app.js"></script>', "/app.js": script})

    crawl = project.crawl("in_site", seeds=site.url)

    assert (site.paths, crawl.site(site)["status"]) == (["/", "/app.js"], "blocked")


def test_a_past_search_is_sent_only_to_a_source_that_holds_it(project, serve):
    catalogue = Catalogue(size=60, cap=10)
    full, empty = serve(catalogue.pages), serve(Catalogue(size=0).pages)
    project.crawl("in_site", keyword="owl", seeds=empty.url)
    fitting, of_another_topic = catalogue.title(0).lower(), catalogue.title(1).lower()
    project.run("search", "Jane Miller bankruptcy")
    project.configure(reuse_searches="true")
    for search in ("my diagnosis lupus", "heron lupus", fitting, of_another_topic):
        project.run("search", search)

    def phrases_sent():
        for site in (full, empty):
            site.log.clear()
        project.crawl("surface", seeds=f"{full.url} {empty.url}", details="false", resume="false")
        return [query for site in (full, empty) for visit in site.log if " " in (query := visit.given.get("q", ""))]

    assert phrases_sent() == [fitting]

    del project.environment["SMARTCRAWLER_REUSE_SEARCHES"]
    assert phrases_sent() == []
    assert project.sql("SELECT count(*) FROM searches") == [(4,)]


def test_no_spider_or_search_asks_a_skipped_site(project, serve):
    wanted, skipped = serve(Catalogue().pages), serve(Catalogue().pages)
    project.crawl("in_site", seeds=f"{wanted.url} {skipped.url}")
    project.configure(skip_sites=skipped.name)
    skipped.log.clear()

    surfaced = project.crawl("surface", details="false")
    for spider in ("refresh", "site_locator"):
        project.crawl(spider)
    live = project.run("search", "heron", "--live", "--json", "-s", "DOWNLOAD_DELAY=0").json["live"]

    assert skipped.log == []
    assert {row["site"] for row in surfaced.rows("record") + live["results"]} == {wanted.name}
    assert {source["site"]: source["status"] for source in live["sources"]} == {
        wanted.name: "answered",
        skipped.name: "not asked: it is in SMARTCRAWLER_SKIP_SITES",
    }
