"""From an empty database to a spreadsheet, and who may steer."""

import re
from threading import Event

import openpyxl
from playwright.sync_api import expect

from tests.support.project import wait_until
from tests.support.sites import page
from tests.support.webs import Catalogue, library


def test_a_person_goes_from_an_empty_database_to_a_spreadsheet(project, web, start_server, tab):
    release, home = Event(), web.archive.pages["/"]
    web.archive.pages["/"] = lambda visit: release.wait(60) and home
    tab.goto(start_server().owners_url)
    assert "token" not in tab.url

    tab.get_by_role("textbox", name="Topic a word").fill("bird")
    tab.get_by_text("Describe it further").click()
    tab.get_by_label("Start from").press_sequentially("not/a site")
    tab.get_by_role("button", name="Find databases").click()
    expect(tab.get_by_role("alert")).to_contain_text("Start from: 'not/a' is neither")
    tab.get_by_label("Start from").clear()
    tab.get_by_label("Budget").press("Enter")

    state = tab.get_by_role("region", name="State of the crawl")
    tab.get_by_role("checkbox", name="Collect Bird museum").check()
    tab.get_by_role("link", name="Size").click()
    tab.get_by_text("its entry page mentions").first.click()
    expect(state).to_contain_text(re.compile(r"running\s+\d+ of 2,000 requests"))
    release.set()
    expect(state).to_contain_text("finished")
    expect(tab.get_by_role("img", name="2 searchable sites")).to_be_visible()
    expect(tab.get_by_role("checkbox")).to_have_count(3)
    expect(tab.locator("details[open] summary")).to_be_focused()
    tab.get_by_role("searchbox", name="Title, site or note").fill("catalogue")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("checkbox")).to_have_count(1)

    tab.get_by_role("button", name="Collect the ticked").press("Enter")
    expect(state).to_contain_text(re.compile(r"Collecting records:\s+finished"))
    assert not any(path.startswith("/record/") for path in web.archive.paths)
    tab.get_by_role("link", name="Databases", exact=True).click()
    tab.get_by_role("link", name="35 records").click()
    tab.get_by_label("Words in these records").last.fill("herons")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("rowheader")).to_have_count(7)
    expect(tab.get_by_role("columnheader")).to_have_text(["Title", "Ring", "Kind"])
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Excel").click()
    download.value.save_as(path := project.folder / download.value.suggested_filename)
    [sheet] = openpyxl.load_workbook(path)
    assert (path.name, sheet.max_row, "data.Ring" in next(sheet.values)) == ("Bird museum (filtered).xlsx", 8, True)

    tab.get_by_role("link", name=Catalogue().title(5)).click()
    expect(tab.get_by_role("definition").first).to_have_text("R5")
    tab.goto(tab.url.partition("/record")[0] + f"/site?keyword=bird&site={web.archive.name}")
    expect(tab.locator("#origin")).to_contain_text(
        re.compile(rf"pages that link to\s+{web.museum.name}.*Bird links", re.S)
    )
    expect(tab.locator("#forms tr").nth(1)).to_contain_text(re.compile(r"q\s+query"))


def test_a_phone_without_scripts_stops_resumes_and_vets(project, serve, start_server, browser):
    site = serve(library(10_000) | Catalogue().pages | {"*": library(10_000)["*"]})
    site.pages["/"] = page("Bird museum", site.pages["/"], "/shelf/0")
    own = project.start_crawl("in_site", seeds=site.url, max_pages=9000, max_depth=99, settings={"DOWNLOAD_DELAY": 0.2})
    tab = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 700})
    server = start_server()
    wait_until(lambda: server.get("/api/crawl?keyword=bird").json().get("databases"))
    tab.goto(server.owners_url)
    tab.goto(f"{server.base_url}crawl?keyword=bird")
    state = tab.get_by_role("region", name="State of the crawl")

    tab.get_by_role("button", name="Stop").click()
    expect(state).to_contain_text("It was stopped")
    project.finish(own)
    tab.get_by_role("button", name="Reject").first.click()
    expect(tab.get_by_text("is left out from now on").first).to_be_visible()
    expect(tab.get_by_role("checkbox")).to_have_count(0)
    tab.get_by_role("button", name="Undo").click()
    tab.get_by_text("Add a note").first.click()
    tab.get_by_label("Note on").first.fill("<b>ask</b> for a dump")
    tab.keyboard.press("Enter")
    expect(tab.locator("summary").filter(has_text="<b>ask</b> for a dump").first).to_be_visible()

    # It is the user's own crawl, so its private seed is open to it again.
    fetched = len(site.paths)
    tab.get_by_role("button", name="Resume").click()
    wait_until(lambda: len(site.paths) > fetched + 5)
    assert site.paths.count("/") == 1
    assert project.sql("SELECT chain FROM runs") == [(1,), (1,)]


def test_only_the_holder_of_the_token_steers(project, serve, stored, start_server):
    stored.databases(["a.test"])
    project.configure(reuse_searches=1)
    inner, local = serve({"/": page()}), start_server()
    form = {"keyword": "bird", "site": "a.test", "verdict": "reject", "job": 1}
    actions = (
        "/start",
        "/addresses",
        "/preview",
        "/stop",
        "/resume",
        "/collect",
        "/update",
        "/fetch",
        "/vet",
        "/delete",
    )

    # Behind a proxy that only passes requests on, a visitor looks just like this.
    assert local.get(f"{local.base_url}/evil.test/?token=wrong").headers["location"] == "/evil.test/"
    for guess in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer wrong"}):
        assert {local.post(action, data=form, headers=guess).status_code for action in actions} == {403}
    assert {local.get(f"{page}?keyword=bird").status_code for page in ("/delete", "/download/files")} == {403}
    assert 'method="post"' not in local.get("/").text + local.get("/crawl?keyword=bird").text
    assert "crawl site_locator -a keyword=" in local.get("/").text
    assert local.get("/?q=a+visitors+search").status_code == 200

    assert local.get(local.owners_url + "&q=heron").headers["location"] == "/?q=heron"
    local.get("/?q=the+owners+search")
    assert wait_until(lambda: project.sql("SELECT text FROM searches")) == [("the owners search",)]
    for action in actions:
        elsewhere = [{"Origin": "http://evil.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
        assert {local.post(action, data=form, headers=headers).status_code for headers in elsewhere} == {403}
        assert local.get(action, params=form).status_code == (200 if action == "/delete" else 405)  # which asks

    refused = local.post("/start", data={"keyword": "bird", "seeds": inner.url, "SMARTCRAWLER_ALLOW_PRIVATE": 1})
    assert (refused.status_code, "is a private address" in refused.text) == (400, True)
    assert (inner.log, project.sql("SELECT id FROM runs"), project.sql("SELECT verdict FROM sites")) == (
        [],
        [],
        [(None,)],
    )
    assert local.post("/vet", data=form | {"back": "//evil.test/crawl?x"}).headers["location"] == "/crawl?keyword=bird"

    assert local.post("/vet", data=form | {"vetted_at": ""}).status_code == 303  # a double click
    # A tab that still shows the site as it was before that verdict.
    undone = local.post("/vet", data=form | {"verdict": "clear", "note": "", "vetted_at": ""})
    assert (undone.status_code, "a.test has changed since" in undone.text) == (409, True)
    assert project.sql("SELECT verdict FROM sites") == [("rejected",)]


def test_a_verdict_by_keyboard_reaches_its_site_while_the_table_updates(project, stored, start_server, tab):
    stored.databases(["b.test", "c.test"], score=0.5)
    stored.run(), project.sql("UPDATE runs SET seen_at = 1e12")
    server = start_server()
    tab.goto(server.owners_url)

    tab.goto(f"{server.base_url}sites?keyword=bird")
    tab.get_by_role("button", name="Reject Birds of b.test").focus()
    stored.databases(["a.test"], score=0.9)
    expect(tab.locator("#sites cite")).to_have_text(["a.test", "b.test", "c.test"])
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("button", name="Undo Birds of b.test")).to_be_visible()

    tab.get_by_role("link", name="Databases", exact=True).click()
    row = tab.get_by_role("row").filter(has_text="c.test")
    row.get_by_role("checkbox").check()
    row.get_by_text("Add a note").press("Enter")
    tab.keyboard.press("Tab")
    tab.keyboard.type("only postcards")
    row.get_by_role("button", name="Reject").press("Enter")
    expect(tab.get_by_role("button", name="Collect the ticked")).to_have_attribute("data-ticks", "0")

    assert project.sql("SELECT site, verdict, note FROM sites WHERE verdict IS NOT NULL ORDER BY site") == [
        ("b.test", "rejected", None),
        ("c.test", "rejected", "only postcards"),
    ]


def test_a_second_click_leads_to_the_running_job_and_a_refused_start_leaves_no_topic(project, serve, start_server):
    release, catalogue = Event(), Catalogue(size=3)
    site = serve(catalogue.pages | {"/search": lambda visit: release.wait(60) and catalogue.results(visit)})
    project.configure(allow_private=1)
    server = start_server()
    server.get(server.owners_url)

    for refused in ({"seeds": site.url, "exclude": "owls"}, {}):
        assert server.post("/start", data={"keyword": "owl"} | refused).status_code == 400
    assert server.get("/api/crawls").json() == []

    form = {"keyword": "bird", "seeds": site.url, "all": 1}
    assert server.post("/addresses", data=form).headers["location"] == "/crawl?keyword=bird"
    for action in ("/addresses", "/collect", "/update"):
        assert "was running already" in server.post(action, data=form, follow_redirects=True).text
    other = server.post("/addresses", data=form | {"seeds": "other.test"})
    assert (other.status_code, "Such a crawl is running" in other.text, "other.test</textarea>" in other.text) == (
        400,
        True,
        True,
    )
    release.set()
    assert project.sql("SELECT spider FROM runs") == [("surface",)]
