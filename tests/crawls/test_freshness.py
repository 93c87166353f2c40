from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, page, word
from tests.support.webs import library


def test_refresh_takes_in_changes_deaths_and_new_links(on_each_database, project, serve):
    def stable(visit):
        return (
            Reply("", 304)
            if visit.headers.get("if-none-match") == '"v1"'
            else Reply(page("Stable", "a bird"), headers={"ETag": '"v1"'})
        )

    site = serve(
        {
            "/": page("Home", "<p>Welcome</p>", "/stable", "/news", "/catalogue"),
            "/stable": stable,
            "/news": page("News", "<p>Nothing about the pelican yet.</p>"),
            "/catalogue": page("Bird catalogue", BIRD_TEXT + SEARCH_FORM),
        }
    )
    project.crawl("in_site", seeds=site.url)
    del site.pages["/catalogue"]
    site.pages["/news"] = page("Bird news", "<p>A rare bird, the hoopoe, is here.</p>", "/hoopoe")
    site.pages["/hoopoe"] = page("Hoopoe", "<p>A crested bird.</p>")

    first = project.crawl("refresh")
    assert "2 unchanged, 1 changed, 1 new, 0 dead, 1 missing" in first.out
    assert "Bird catalogue" in [row["title"] for row in first.rows("page")]

    refresh = project.crawl("refresh")

    assert "4 unchanged, 0 changed, 0 new, 1 dead, 0 missing" in refresh.out
    assert sorted(row["title"] for row in refresh.rows("page")) == ["Bird news", "Home", "Hoopoe", "Stable"]
    report = project.report()
    assert report["top_pages"][0]["title"] == "Bird news"
    assert "Bird catalogue" not in [top["title"] for top in report["top_pages"]]
    assert report["deep_sites"] == report["other_searchable_sites"] == []
    assert [len(project.run("search", query, "--json").json["pages"]) for query in ("hoopoe", "pelican")] == [2, 0]


def test_refresh_learns_which_pages_change(project, serve):
    site = serve({"/": page("Home", "x", *(f"/p{n}" for n in range(10)))})
    site.pages["*"] = lambda visit: page(visit.path, word(len(site.log)) if visit.path in ("/p3", "/p8") else "still")
    project.crawl("in_site", seeds=site.url)
    project.crawl("refresh")
    site.log.clear()

    project.crawl("refresh", max_requests=3)

    assert sorted(site.paths) == ["/p3", "/p8"]


def test_retired_pages_free_their_space_and_are_not_fetched_again(on_each_database, project, serve):
    filler = " ".join(map(word, range(60_000)))
    site = serve({"/": page("Home", f"<p>{filler}</p>", "/birds"), "/birds": page()})
    project.crawl("in_site", seeds=site.url)

    planned = project.run("retire", "--irrelevant", "--dry-run", "--json").json
    assert (planned["pages"], project.sql("SELECT count(*) FROM pages WHERE state = 'retired'")) == (1, [(0,)])
    done = project.run("retire", "bird", "--irrelevant", "--json").json
    assert done["pages"] == 1
    assert done["bytes_after"] < done["bytes_before"] - 100_000

    site.log.clear()
    project.crawl("in_site", seeds=site.url)
    assert site.paths == ["/birds"]


def test_retire_by_age_and_size_takes_the_least_valuable_first(project, serve):
    project.crawl("in_site", seeds=serve(library(5)).url)
    project.sql("UPDATE pages SET fetched_at = 0 WHERE depth = 1")
    project.sql("UPDATE pages SET text = hex(zeroblob(500000)) WHERE depth != 1")

    assert project.run("retire", "--older-than", "30d", "--json").json["pages"] == 1
    assert project.run("retire", "--max-size", "1.6MB", "--json").json["bytes_after"] < 1.6 * 2**20
    assert project.sql("SELECT title FROM pages WHERE state = 'live'") == [("Bird library",)]
    assert "say what to retire" in project.run("retire", status=2).err
