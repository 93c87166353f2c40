"""The topic's description and the user's verdicts last, and steer later runs."""

import csv

from smartcrawler.pages.urls import host_of
from tests.support.sites import page
from tests.support.webs import CAKE_TEXT, WATCHING, Catalogue, searxng


def test_verdicts_outlast_a_crawl_and_decide_what_is_fetched_and_reported(on_each_database, project, web):
    first = project.crawl("site_locator")
    assert "mentions 'bird'" in first.site(web.museum)["reasons"][0]
    assert "since the last run" not in first.out

    project.run("vet", "bird", "--accept", web.bakery.url, "--reject", web.museum.name, "--note", "=by Kim")
    web.museum.log.clear()
    web.bakery.pages |= {"/more": page("More", CAKE_TEXT + Catalogue().form.replace("/search", "/find"))}
    web.bakery.pages |= {"/find": Catalogue().results}
    second = project.crawl("site_locator", like=web.museum.url)
    project.crawl("refresh", seeds=web.museum.url, status=1)
    harvest = project.crawl("surface", details="false", max_requests=40)

    bakery = second.site(web.bakery)
    assert (bakery["verdict"], bakery["note"], bakery["relevant"], bakery["role"]) == (
        *("accepted", "=by Kim", True, "database"),
    )
    assert bakery["first_seen"] == first.site(web.bakery)["first_seen"] <= bakery["last_seen"]
    assert web.museum.log == []
    assert {row["site"] for row in harvest.rows("record")} == {web.archive.name, web.bakery.name}
    assert "New since the last run: 1 database." in second.out and "(new) Cakes" in second.out
    exported = project.run("export", "bird", "--json").json
    assert [(row["kind"], row["relevant"]) for row in exported if row["site"] == web.museum.name] == [("site", False)]
    shown = project.report()
    assert web.museum.name not in [
        row["site"] for part in ("deep_sites", "other_searchable_sites", "top_pages") for row in shown[part]
    ]
    assert f"'site': '{web.museum.name}'" not in str(project.run("search", "bird", "--json").json | {"web": []})

    project.run("vet", "bird", "--clear", web.museum.name)
    assert web.museum.name in [site["site"] for site in project.report()["deep_sites"]]


def test_vet_asks_about_doubtful_sites_and_reads_an_edited_report(project, web):
    def verdicts():
        return {site["site"]: (site["verdict"], site["note"]) for site in project.report()["verdicts"]}

    project.crawl("site_locator")
    offered = [site["site"] for site in project.run("vet", "bird", "--json").json]

    project.answer("what?\ny seen it\n\nn\n", "vet", "bird")
    assert verdicts() == {offered[0]: ("accepted", "seen it"), offered[2]: ("rejected", None)}

    project.run("vet", "bird", *(part for site in offered for part in ("--clear", site)))
    project.run("report", "bird", "-O", file := project.folder / "report.csv")
    rows = {row["site"]: row for row in csv.DictReader(file.open())}

    def edit(**changes):
        with file.open("w", newline="", encoding="utf-8-sig") as edited:
            writer = csv.DictWriter(edited, rows[web.museum.name], delimiter=";")
            writer.writeheader()
            writer.writerows(
                [rows[web.museum.name] | {"verdict": "Yes", "note": "a; b"}, rows[web.archive.name] | changes]
            )

    edit(verdict="perhaps")
    assert "line 3: the verdict must be" in project.run("vet", "bird", "--from", file, status=2).err
    assert verdicts() == {}
    edit(verdict="reject")
    project.run("vet", "bird", "--from", file)
    assert verdicts() == {web.museum.name: ("accepted", "a; b"), web.archive.name: ("rejected", None)}


def test_a_description_is_stored_and_examples_are_searched_backwards_from(project, serve):
    example = serve({"/": page("Marsh trust", WATCHING)})
    german = serve({"/": page("Vogel", "<p>Der Vogel singt. Jeder Vogel baut ein Nest.</p>")})
    shop = serve({"/": page("Bird cages for sale", "<p>A cage for every bird, and a bird for every home.</p>")})
    engine = serve(searxng([german.url, shop.url]))
    project.configure(providers="searxng", searxng_url=engine.url, allow_private=1)

    first = project.crawl("site_locator", also="Vogel", exclude="cage", about="Wild birds.", like=example.url)
    later = project.crawl("in_site", seeds=f"{german.url},{shop.url}", about="")

    assert {"bird", "Vogel", f'"{host_of(example.name)}"'} <= {
        visit.given["q"].partition(" -")[0] for visit in engine.log
    }
    assert (first.site(example)["verdict"], first.site(example)["pages"]) == ("accepted", 1)
    assert [crawl.site(site)["relevant"] for crawl in (first, later) for site in (german, shop)] == [True, False] * 2
    assert project.report()["description"] == {"also": ["Vogel"], "exclude": ["cage"], "about": "", "strike": []}
    assert "would exclude every page" in project.crawl("site_locator", exclude="birds", status=2).err
