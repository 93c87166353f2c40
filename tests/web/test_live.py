"""The live search and the providers, when sources are slow, many or broken."""

from threading import Event

from playwright.sync_api import expect

from tests.support.project import wait_until
from tests.support.sites import Reply, as_json, page
from tests.support.webs import Catalogue


class Specimens(Catalogue):
    def title(self, number):
        return "Grey heron"

    def summary(self, number):
        return f"A bird skin, number {number}, from the marsh."


def test_results_are_shown_as_they_arrive_and_namesakes_stay_apart(project, serve, stored, start_server, tab):
    release, catalogue = Event(), Specimens(size=2, first=4)
    quick = serve(Specimens(size=5).pages)
    slow = serve(catalogue.pages | {"/search": lambda visit: release.wait(60) and catalogue.results(visit)})
    stored.databases([quick.name, slow.name])
    project.configure(allow_private=1)
    tab.goto(f"{start_server().base_url}?q=heron")

    tab.get_by_role("button", name="Ask the databases now").click(no_wait_after=True)
    shown = tab.locator(".states > :visible")

    expect(shown.locator("li")).to_have_count(5)
    expect(shown.get_by_role("row")).to_contain_text(["5 records", "waiting"])
    assert tab.evaluate("document.readyState") == "loading"
    release.set()
    expect(shown.locator("li")).to_have_count(6)
    expect(shown.get_by_text("also at")).to_have_count(1)


def test_each_source_is_named_with_its_reason_and_cut_lists_say_so(project, serve, stored, start_server):
    usual = Catalogue(size=100).pages
    sites = {
        "forbids": serve(usual | {"/robots.txt": "User-agent: *\nDisallow: /search"}),
        "errors (status 500)": serve(usual | {"/search": Reply("Oops", 500)}),
        "does not say that nothing matches": serve(usual | {"/search": page("Oops", "<p>Fehler 4711 im Modul.</p>")}),
        "answered": serve(usual),
    }
    stored.databases([site.name for site in sites.values()], score=1.0)
    stored.databases(["closed.test"], progress={"stop_reason": "robots"}, score=0.95)
    stored.databases([serve(Catalogue(size=0).pages).name for _ in range(17)])
    project.configure(allow_private=1)

    found = start_server().post("/api/live", params={"q": "heron", "limit": 3}).json()

    sources = {source["site"]: source for source in found["sources"]}
    assert [told for told, site in sites.items() if told not in sources[site.name]["status"]] == []
    assert sources["closed.test"]["status"] == "not asked: robots.txt forbids its queries"
    assert [source["status"].partition(";")[0] for source in found["sources"][-2:]] == [
        "answered",
        "not asked: only 20 sources are",
    ]
    assert [sources[sites["answered"].name][name] for name in ("records", "total", "has_more")] == [10, 20, True]
    assert (len(sources), len(found["results"]), found["total"]) == (22, 3, 10)


def test_a_provider_that_has_failed_is_tried_again_soon(project, serve, start_server):
    engine = serve({"/search": Reply("down", 500)})
    project.configure(providers="searxng", searxng_url=engine.url)
    server = start_server()

    def status(query):
        return server.get("/api/web", params={"q": query}).json()["providers"]["searxng"]

    assert [status(query) for query in ("owl", "tern", "wren")] == ["status 500"] * 3
    engine.pages["/search"] = as_json({"results": []})

    wait_until(lambda: status("wren") == "answered", 60)
