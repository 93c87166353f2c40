import csv
import json

from smartcrawler.exporters import as_cell
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, as_json, page
from tests.support.webs import library, searxng


def test_deep_sites_are_found_by_keyword_and_by_reverse_search(on_each_database, project, web):
    crawl = project.crawl("site_locator")

    museum, archive, hub, bakery = map(crawl.site, (web.museum, web.archive, web.hub, web.bakery))
    assert (museum["found_by"], museum["relevant"], museum["searchable"], museum["pages"]) == ("search", True, True, 3)
    assert (hub["found_by"], hub["searchable"]) == ("backlink", False)
    assert (archive["found_by"], archive["via"], archive["searchable"]) == ("link", f"{web.hub.url}/links", True)
    assert (bakery["relevant"], bakery["status"], web.bakery.paths) == (False, "rejected", ["/"])
    assert f"{web.museum.url}/search?q={{query}}" in crawl.out
    assert f"Stopped after {web.requests} requests because nothing was left to do" in crawl.out
    assert all(visit.headers["user-agent"].startswith("Robot SmartCrawler/") for visit in web.museum.log)

    report = project.report()
    assert [site["site"] for site in report["deep_sites"]] == [web.museum.name, web.archive.name]
    [links] = [centre for centre in report["centre_pages"] if centre["url"].endswith("/links")]
    assert (links["links_total"], links["links_distinct"], links["links_repeated"]) == (3, 2, 1)
    scores = [top["score"] for top in report["top_pages"]]
    assert scores and scores == sorted(scores, reverse=True)


def test_csv_json_and_export_hold_the_same_rows(project, web):
    files = {name: project.folder / name for name in ("feed.csv", "feed.json", "export.csv", "export.json")}
    crawl = project.crawl("site_locator", "-O", files["feed.csv"], "-O", files["feed.json"])
    project.run("export", "Bird", "-O", files["export.csv"])
    project.run("export", "bird", "-O", files["export.json"])

    def ordered(rows):
        return sorted(rows, key=lambda row: (row["kind"], row["url"], row.get("id") or ""))

    rows = ordered(crawl.feed)
    assert {row["kind"] for row in rows} == {"site", "page", "form"}
    assert (
        ordered(json.loads(files["feed.json"].read_text()))
        == ordered(json.loads(files["export.json"].read_text()))
        == rows
    )
    cells = [{name: str(as_cell(value)) for name, value in row.items() if value not in (None, "")} for row in rows]
    for name in ("feed.csv", "export.csv"):
        assert [
            {n: cell for n, cell in row.items() if cell} for row in ordered(csv.DictReader(files[name].open()))
        ] == cells


def test_the_budget_is_exact_and_resume_goes_on_from_it(project, web):
    first = project.crawl("site_locator", max_requests=7)
    assert web.requests == 7
    assert "the budget was spent" in first.out

    second = project.crawl("site_locator", resume="true")

    assert set(first.urls("page")) < set(second.urls("page"))
    assert len(second.urls("page")) == len(set(second.urls("page")))
    pages = [path for path in web.museum.paths if path != "/search"]
    assert len(pages) == len(set(pages))


def test_a_later_crawl_starts_from_the_stored_deep_sites(project, web):
    project.crawl("site_locator")
    project.configure(providers="none")

    again = project.crawl("site_locator", kinds="site")

    assert {row["kind"] for row in again.feed} == {"site"}
    assert again.site(web.archive)["searchable"]
    assert project.sql("SELECT count(*) FROM topics WHERE learned IS NOT NULL") == [(1,)]


def test_wikipedia_only_supplies_centre_pages(project, serve):
    museum = serve({"/": page(body=BIRD_TEXT + SEARCH_FORM)})
    article = page(
        "Bird", f'{BIRD_TEXT}{SEARCH_FORM}<a rel="nofollow" href="{museum.url}">Bird museum</a>', "/wiki/Egg"
    )
    answer = as_json({"query": {"search": [{"title": "Bird"}], "exturlusage": []}})
    wikipedia = serve({"/w/api.php": answer, "/wiki/Bird": article})
    project.configure(providers="wikipedia", wikipedia_url=f"{wikipedia.url}/w/api.php", allow_private=1)

    crawl = project.crawl("site_locator")

    assert {row["site"] for row in crawl.rows("site") + crawl.rows("form")} == {museum.name}
    assert "/wiki/Egg" not in wikipedia.paths
    assert [top["site"] for top in project.report()["top_pages"]] == [museum.name]


def test_a_throttled_or_broken_provider_does_not_end_the_crawl(project, web, serve):
    replies = iter([Reply("slow down", 429, {"Retry-After": "1"}), Reply("<html>not JSON")])
    search = web.engine.pages["/search"]
    web.engine.pages["/search"] = lambda visit: next(replies, None) or search(visit)
    brave = serve({"*": Reply("", 401)})
    project.configure(providers="searxng,brave", brave_url=brave.url, brave_key="key-0123456789", provider_calls=5)

    crawl = project.crawl("site_locator", "-L", "DEBUG")

    assert crawl.site(web.museum)["searchable"]
    assert len(web.engine.log) == 5
    assert web.engine.log[1].at - web.engine.log[0].at >= 1
    assert [visit.headers["x-subscription-token"] for visit in brave.log] == ["key-0123456789"]
    assert "Going on without brave" in crawl.err
    assert "key-0123456789" not in crawl.err + crawl.out


def test_when_nothing_can_be_reached_it_says_what_it_tried(project, serve):
    engine, seed = serve({}), serve({})
    engine.close()
    seed.close()
    project.configure(providers="searxng", searxng_url=engine.url)

    crawl = project.crawl("site_locator", seeds=seed.url, status=1)

    [message] = [line for line in crawl.err.splitlines() if line.startswith("error:")]
    assert all(part in message for part in (engine.name, seed.name, "connection refused", "doctor"))
    assert project.report()["runs"][0]["outcome"] == "unreachable"


def test_in_site_explores_what_the_locator_only_located(project, serve):
    site = serve(library(12))
    project.configure(providers="searxng", searxng_url=serve(searxng([site.url])).url, allow_private=1)

    located = project.crawl("site_locator", explore="false")
    assert (located.site(site)["status"], site.paths) == ("queued", ["/"])

    explored = project.crawl("in_site", probe="false")
    assert (explored.site(site)["status"], explored.site(site)["searchable"]) == ("explored", True)
    assert len(site.paths) == len(set(site.paths)) == 13


def test_doctor_names_what_works_and_what_does_not(project, web, serve):
    project.configure(providers="searxng,mwmbl", mwmbl_url=serve({"*": Reply("", 500)}).url)

    checks = {check["name"]: check for check in project.run("doctor", "--json", status=1).json}

    assert [checks[name]["status"] for name in ("database", "searxng", "mwmbl")] == ["ok", "ok", "failed"]
    assert "SMARTCRAWLER_MWMBL_URL" in checks["mwmbl"]["fix"]
