"""Among header boxes, parked domains and redirects, a crawl reports the databases."""

from rich.cells import cell_len

from tests.support.sites import BIRD_TEXT, SEARCH_FORM, as_proxy, as_xml, page, redirect
from tests.support.webs import Catalogue, searxng

HEADER = f'<header>{SEARCH_FORM}</header><nav><a href="/walks">Guided walks</a> <a href="/hides">Hides</a></nav>'


def club(search=None):
    """A site with a box on every page, which lists its own pages unless it is given another search."""
    own = '<li><a href="/walks">Guided walks</a> Guided walks for each bird watcher<li><a href="/hides">Hides</a> Huts'
    return {
        "/": page("Bird club", HEADER + BIRD_TEXT),
        "/walks": page("Walks", f"{HEADER}<p>Guided walks leave at nine, to see a rare bird.</p>"),
        "/hides": page("Hides", f"{HEADER}<p>Two huts overlook the mud, where each bird feeds.</p>"),
        "/search": search or page("Search", f"{HEADER}<main><ol>{own}</ol></main>"),
    }


def searches(site):
    return [visit.target for visit in site.log if visit.path == "/search"]


def test_a_probe_tells_like_boxes_apart_and_the_harvest_does_not_repeat_it(project, serve):
    pages, records = serve(club()), serve(club(Catalogue().results) | {"*": Catalogue().record})
    records.pages["/"] = page("The very long name of a bird collection, 鳥類標本 " * 3, HEADER + BIRD_TEXT)
    barred = serve(club() | {"/robots.txt": "User-agent: *\nDisallow: /search"})
    project.environment["COLUMNS"] = "80"

    crawl = project.crawl("in_site", seeds=f"{pages.url},{records.url},{barred.url}")

    forms = {row["site"]: row for row in crawl.rows("form")}
    assert [crawl.site(site)["role"] for site in (pages, records, barred)] == ["site_search", "database", "site_search"]
    assert "lists the site's own pages" in forms[pages.name]["reason"]
    assert "lists 35 records" in forms[records.name]["reason"]
    assert "repeated on every page; robots.txt forbids a trial query" in forms[barred.name]["reason"]
    assert (len(searches(pages)), len(searches(records)), searches(barred)) == (1, 2, [])
    assert f"Stopped after {len(pages.log + records.log + barred.log)} requests" in crawl.out
    assert crawl.out.split()[:4] == ["Databases", "Title", "Site", "Records"]
    assert "35+" in crawl.out and "1 database and 2 site searches among 3 sites" in crawl.out
    assert max(map(cell_len, crawl.out.splitlines())) <= 80

    harvest = project.crawl("surface", sites=records.name, details="false")

    assert len(harvest.rows("record")) == 35
    assert searches(records).count("/search?q=bird") == 1


def test_the_search_for_a_better_form_does_not_read_every_sitemap_of_a_large_site(project, serve):
    site = serve(club(Catalogue().results))
    parts = {f"/posts-{number}.xml": as_xml("<urlset></urlset>") for number in range(80)}
    index = "".join(f"<sitemap><loc>{site.url}{path}</loc></sitemap>" for path in parts)
    site.pages |= parts | {"/sitemap.xml": as_xml(f"<sitemapindex>{index}</sitemapindex>")}

    harvest = project.crawl("surface", seeds=site.url, details="false")

    assert 0 < sum(visit.path in parts for visit in site.log) < 30
    assert len(harvest.rows("record")) == 35


def test_no_form_is_submitted_without_probes(project, serve):
    site = serve(club(Catalogue().results))

    crawl = project.crawl("in_site", seeds=site.url, probe="false")

    assert (searches(site), crawl.site(site)["role"]) == ([], "site_search")


def test_a_parked_domain_is_left_at_once_and_a_move_is_followed_once(project, serve):
    def move(visit):
        return redirect(visit.target.replace("//", "//www."), 301)

    parked = page("Bird resources", f"{BIRD_TEXT}{SEARCH_FORM}<p>This domain may be for sale.</p>", "/more")
    hosts = {
        "engine.test": searxng(["http://parked.test/", "http://moved.test/"]),
        "parked.test": {"*": parked},
        "moved.test": {"/robots.txt": move, "*": move},
        "www.moved.test": {"/": page("Birds", BIRD_TEXT, "/a", "/b"), "/robots.txt": "User-agent: *\nDisallow: /b"},
    }
    proxy = serve(as_proxy(hosts))
    project.environment["http_proxy"] = proxy.url
    project.configure(providers="searxng", searxng_url="http://engine.test")

    sites = {row["site"]: row for row in project.crawl("site_locator").rows("site")}

    asked = sorted(visit.target[7:] for visit in proxy.log if "engine" not in visit.target)
    assert [target for target in asked if "sitemap" not in target] == [
        *("moved.test/robots.txt", "parked.test/", "parked.test/robots.txt"),
        *("www.moved.test/", "www.moved.test/a", "www.moved.test/robots.txt"),
    ]
    assert (sites["parked.test"]["relevant"], sites["parked.test"]["searchable"]) == (False, False)
    assert sites["parked.test"]["reasons"] == ["it was not read: it is a parked domain"]
    assert sites["moved.test"]["relevant"]
