import csv
from threading import Event

from playwright.sync_api import expect

from tests.support.sites import BIRD_TEXT, as_json, page
from tests.support.webs import Catalogue


def test_the_command_shows_stored_web_and_live_results(on_each_database, project, web):
    project.crawl("site_locator")
    project.crawl("surface", details="false")
    shared = Catalogue().title(25)

    found = project.run("search", "Birds", "--json").json
    assert (found["keyword"], found["top_pages"]) == ("bird", project.report()["top_pages"])
    assert f"{web.museum.url}/search?q=Birds" in [offer["url"] for offer in found["databases"]]
    assert [hit["providers"] for hit in found["web"]] == [["searxng"], ["searxng"]]

    found = project.run("search", shared, "--live", "--json", "-s", "DOWNLOAD_DELAY=0").json
    assert found["keyword"] is None
    for [record] in (found["records"], found["live"]["results"]):
        assert (record["title"], {record["site"], record["also_at"][0]["site"]}) == (
            shared,
            {web.museum.name, web.archive.name},
        )

    printed = project.run("search", "herons", "--site", web.archive.name, "--limit", "2").out
    assert printed.count(f"{web.archive.url}/record/") == 2
    assert "site_locator -a keyword=herons" in printed


def test_a_person_searches_filters_and_pages_and_every_screen_fits_a_phone(project, web, start_server, tab):
    project.crawl("site_locator")
    project.crawl("surface", details="false")
    server, fetched = start_server(), []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(f"{server.base_url}crawl?keyword=bird")

    tab.keyboard.press("/")
    tab.keyboard.type("brd\n")
    tab.get_by_role("link", name="Search for bird instead").click()
    expect(tab.locator("main h2")).to_contain_text(["Records: 1 to 10 of 55", "Top pages", "From the web"])
    expect(tab.locator("#top li").first).to_contain_text("similarity count")
    expect(tab.locator("#web li").first).to_contain_text("searxng")
    tab.get_by_label("Only this site").fill("bird catalogue")
    tab.keyboard.press("Enter")
    expect(tab.locator("#web")).to_contain_text("The site filter leaves out 2 results")
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("#records h2")).to_have_text("Records: 11 to 20 of 35")
    tab.get_by_role("link", name="Its fields").first.click()
    expect(tab.get_by_role("link", name=f"See it on {web.archive.name}")).to_be_visible()

    tab.set_viewport_size({"width": 360, "height": 700})
    form = server.get("/api/crawl?keyword=bird").json()["databases"][0]["form_id"]
    topics = (
        "crawl?",
        "sites?",
        "records?",
        "log?",
        "files?",
        f"site?site={web.archive.name}&",
        f"records?form={form}&",
    )
    for url in (
        tab.url,
        *(f"{server.base_url}{path}" for path in ("", "?q=bird", *(f"{t}keyword=bird" for t in topics))),
    ):
        tab.goto(url)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, url
    assert all(url.startswith(str(server.base_url)) for url in fetched)
    rows = list(
        csv.DictReader(server.get("/download", params={"keyword": "bird", "kinds": "record"}).text.splitlines())
    )
    assert len(rows) == 70

    project.run("vet", "bird", "--reject", web.hub.name)
    assert web.hub.name not in {each["site"] for each in server.get("/api/search?q=bird").json()["top_pages"]}


def test_hostile_text_stays_text_and_a_slow_provider_holds_nothing_up(project, serve, start_server, tab):
    attack, release = "bird <img src=x onerror=alert(1)>", Event()
    results = [{"url": "javascript:alert(1)", "title": "bad"}, {"url": 'http://a.test/"><b>', "title": attack}]
    engine = serve({"/search": lambda visit: release.wait(60) and as_json({"results": results})})
    project.crawl("in_site", seeds=serve({"/": page(attack, BIRD_TEXT)}).url)
    project.configure(providers="searxng", searxng_url=engine.url)
    server = start_server()

    tab.goto(f"{server.base_url}?q=bird")
    expect(tab.locator("#top li a")).to_have_text(attack)
    assert server.get("/api/search", params={"q": "bird"}).json()["providers"] == {"searxng": "pending"}
    release.set()

    expect(tab.locator("#web a")).to_have_text(attack)
    assert tab.locator("main img, main b, a[href^=javascript]").count() == 0


def test_the_server_answers_only_its_own_pages(project, start_server):
    server = start_server()

    home = server.get("/")
    assert "default-src 'none'" in home.headers["content-security-policy"]
    assert "{searchTerms}" in server.get("/opensearch.xml").text
    assert server.get("/", headers={"Host": "evil.test"}).status_code == 400
    assert server.get("/live?q=x").headers["location"] == "/?q=x"
    for headers in ({"Origin": "http://evil.test"}, {"Sec-Fetch-Site": "same-site"}):
        assert server.post("/api/live?q=x", headers=headers).status_code == 403
    assert server.post("/api/live?q=x").json() == {"results": [], "total": 0, "sources": []}
    statuses = [
        server.get(path).status_code for path in ("/api/search", "/?q=x&limit=0", "/api/crawl?keyword=x", "/?q=%00%22")
    ]
    assert statuses == [400, 400, 404, 200]
