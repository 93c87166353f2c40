"""A topic that begins with addresses, is updated, and is deleted."""

import csv
import json
import re
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.project import wait_until
from tests.support.sites import Reply, as_json, page, redirect, word
from tests.support.webs import Catalogue


def book(number, **changed):
    own = {"id": number, "title": f"The {word(number)} bird", "author": f"{word(number + 99).title()}, Ann"}
    return own | {"year": 1890 + number, "pdf": f"/files/{number}.pdf"} | changed


def api(books):
    """The pages of a site whose API lists whatever `books` holds at the time."""

    def answer(visit):
        origin = f"http://{visit.headers['host']}"
        return as_json({"total": len(books), "results": [x | {"pdf": origin + x["pdf"]} for x in books]})

    return {
        "/api": answer,
        "*": lambda visit: Reply(f"%PDF-1.4 {visit.path}", 200, {"Content-Type": "application/pdf"}),
    }


def downloaded(tab, name):
    with tab.expect_download() as download:
        tab.get_by_role("link", name=name, exact=True).click()
    return download.value.path()


def test_from_addresses_to_a_merged_table_its_files_an_update_and_deleting(project, serve, start_server, tab):
    books = [book(number) for number in range(20)]
    first, second = serve(api(books)), serve(api([book(3), book(40)]))
    closed = serve(Catalogue().pages | {"/robots.txt": "User-agent: *\nDisallow: /"})
    bare = serve({"/": page("Birds")})
    gone = serve({"/robots.txt": Reply("Bad gateway", 502)})
    project.configure(allow_private=1)
    server = start_server("-s", f"FILES_STORE={project.folder / 'files'}", "-s", "RETRY_TIMES=0")
    tab.goto(server.owners_url)
    state, titles = tab.get_by_role("region", name="State of the crawl"), tab.get_by_role("rowheader")

    addresses = [f"{first.url}/api", f"{second.url}/api", closed.url, bare.url, gone.url]
    tab.get_by_role("textbox", name="Addresses").fill("\n".join(addresses))
    tab.get_by_role("button", name="Look first").click()
    expect(tab.get_by_role("article").first).to_contain_text(re.compile(r"20 records.*about 1 minute.*bababa", re.S))
    assert server.get("/api/crawls").json() == []
    tab.get_by_role("textbox", name="Name").fill("bird")
    tab.get_by_role("button", name="Collect their records").click()
    expect(state).to_contain_text("after")
    expect(tab.locator(".fruitless li")).to_contain_text(["owner's consent", "No search form", "Check the address"])

    expect(tab.locator(".news")).to_have_count(0)
    tab.get_by_role("link", name="Open the table").click()
    expect(titles).to_have_count(21)
    tab.get_by_text("Add a condition").click()
    for sign, value in (("is below", "soon"), ("is below", "1895")):
        tab.get_by_label("Field").select_option("Year")
        tab.get_by_label("Comparison").select_option(sign)
        tab.get_by_label("Value").fill(value)
        tab.get_by_role("button", name="Add").click()
        expect(tab.get_by_role("alert")).to_have_text([re.compile("year takes a number")] * (value == "soon"))
    tab.get_by_text("Choose the columns").click()
    tab.get_by_role("checkbox", name="Creators").uncheck()
    tab.get_by_role("button", name="Show these").click()
    tab.get_by_role("columnheader").get_by_role("link", name="Year").click()
    tab.get_by_role("columnheader").get_by_role("link", name="Year").click()
    expect(titles).to_have_text([books[number]["title"] for number in (4, 3, 2, 1, 0)])
    rows = list(csv.DictReader(downloaded(tab, "CSV").read_text("utf-8-sig").splitlines()))
    assert [row["title"] for row in rows] == titles.all_inner_texts()
    assert (list(rows[1])[:2], "creators" in rows[1]) == (["title", "year"], False)
    assert set(rows[1]["sites"].split("; ")) == {first.name, second.name}

    tab.get_by_role("link", name="Fetch their files").click()
    tab.get_by_role("button", name="Fetch the files").click()
    expect(tab.locator("#files")).to_contain_text("6 files, of which 6 are saved")
    assert len(ZipFile(downloaded(tab, "Download the saved files as a ZIP file")).namelist()) == 6

    books[:2] = [book(1, author="Gould, John"), book(30)]
    tab.get_by_role("link", name="Databases", exact=True).click()
    tab.get_by_role("button", name="Update the records").click()
    expect(tab.locator(".news")).to_have_text(["1 new", "1 changed", "1 withdrawn", "no change"])
    tab.get_by_role("link", name="Records", exact=True).click()
    expect(titles.filter(has=tab.locator(".tag"))).to_have_text([re.compile("changed"), re.compile("new")])
    assert len(json.loads(downloaded(tab, "JSON").read_text())) == 21
    tab.get_by_role("link", name="Withdrawn").click()
    expect(titles).to_have_text([f"{book(0)['title']} withdrawn"])
    assert json.loads(downloaded(tab, "JSON").read_text())[0]["withdrawn_at"]

    # Collecting a database again is an update too.
    books.append(book(31))
    tab.get_by_role("link", name="Databases", exact=True).click()
    tab.get_by_role("row").filter(has_text=first.name).get_by_role("checkbox").check()
    tab.get_by_role("button", name="Collect the ticked").click()
    expect(tab.locator(".news")).to_have_text(["1 new", "no change"])

    tab.get_by_role("link", name="Search log").click()
    expect(tab.locator("#log")).to_contain_text("finds 1 copy among them")
    assert "## Commands that repeat it" in downloaded(tab, "Markdown").read_text()

    tab.goto(f"{server.base_url}site?keyword=bird&site={first.name}")
    tab.get_by_role("link", name="Delete this site").click()
    expect(tab.locator("main")).to_contain_text("22 records")
    tab.get_by_role("button", name="Delete for good").click()
    expect(tab.locator("#databases cite")).to_have_text([second.name])
    tab.get_by_role("link", name="Delete this topic").click()
    assert server.get("/api/crawls").json() == ["bird"]
    tab.get_by_role("button", name="Delete for good").click()
    expect(tab.get_by_role("status")).to_have_text("The topic bird has been deleted.")
    assert project.sql("SELECT * FROM records") == []


def test_addresses_that_fail_move_or_want_a_login_are_told_and_tried_again(project, serve, start_server):
    working, moved_to = serve(Catalogue(size=3).pages), serve(Catalogue(size=4).pages)
    down, old = serve({"*": Reply("Oops", 500)}), serve({"/": redirect(moved_to.url)})
    login = serve({"/": page("Sign in", "<form method=post><input name=user><input type=password name=p></form>")})
    project.configure(allow_private=1)
    server = start_server("-s", "RETRY_TIMES=0")
    server.get(server.owners_url)

    def send(action):
        server.post(action, data={"keyword": "bird", "seeds": f"{working.url}, {down.url}\r\n{old.url} {login.name}."})
        return wait_until(lambda: "data-running" not in (text := server.get("/crawl?keyword=bird").text) and text)

    looked = server.post("/preview", data={"seeds": f"{old.url} {login.url}"}).text
    assert re.findall(r"No database was found on (\S+)\. It shows a login", looked) == [login.name]
    assert looked.count("No database") == 1
    assert re.findall(r'seeds=[^"]*%3A(\d+)', shown := send("/addresses")) == [str(down.port), str(login.port)]
    assert "It shows a login, and no search form. If you have an account" in shown
    down.pages = Catalogue(size=5).pages
    assert send("/addresses").count("Try it again") == 1
    assert server.get("/api/records?keyword=bird").json()["total"] == 12

    working.pages = {"*": Reply("Oops", 500)}
    assert send("/update").count("yes, but its update failed") == 1
    log = server.get("/download/log?keyword=bird").text
    assert "3 records, which were all when it was last read" in log and f"| {login.name}/ | It shows a login" in log
