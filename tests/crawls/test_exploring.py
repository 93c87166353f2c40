from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, page, redirect, word
from tests.support.webs import library


def note(visit):
    return page(visit.path, f"<p>The bird {word(sum(visit.path.encode()) * len(visit.path))} sings.</p>")


def test_promising_links_go_first_and_parents_are_tried(project, serve):
    links = [f"/a/b/news-{n}" for n in range(8)]
    site = serve({"/a/b/x.html": page("Birds", BIRD_TEXT, *links, "/a/b/catalogue"), "*": note})

    project.crawl("in_site", seeds=f"{site.name}/a/b/x.html")

    assert site.paths[:2] == ["/a/b/x.html", "/a/b/catalogue"]
    assert {"/a/b/", "/a/", "/"} <= set(site.paths)


def test_it_stays_on_its_seeds_and_lists_documents_without_fetching_them(project, serve):
    other = serve({"*": page()})
    links = '<a href="/atlas.pdf">The atlas</a><a href="/atlas.pdf#p2">again</a><a href="mailto:a@b.c">mail</a>'
    site = serve({"/": page("Birds", BIRD_TEXT + links, other.url, "/away", "/data.zip"), "/away": redirect(other.url)})
    project.configure(allow_private=1)

    crawl = project.crawl("in_site", seeds=site.url, file_types="PDF,.csv")

    [document] = crawl.rows("document")
    assert (document["url"], document["title"], document["via"]) == (
        f"{site.url}/atlas.pdf",
        "The atlas",
        f"{site.url}/",
    )
    assert sorted(site.paths) == ["/", "/away"]
    assert (crawl.site(other)["status"], other.log) == ("queued", [])


def test_page_and_depth_limits_are_named(project, serve):
    wide, deep = (
        serve(library(60)),
        serve({"*": lambda visit: page(visit.path, word(len(visit.path)), visit.path + "x")}),
    )

    project.crawl("in_site", seeds=f"{wide.url},{deep.url}", max_pages=6, max_depth=3)

    assert (len(wide.paths), deep.paths) == (6, ["/", "/x", "/xx", "/xxx"])
    assert dict(project.sql("SELECT site, stop_rule FROM sites")) == {wide.name: "max_pages", deep.name: "max_depth"}


def test_a_page_is_kept_once_and_so_is_a_repeated_form(project, serve):
    header = f"<header>{SEARCH_FORM}</header>"
    article = page("Heron", header + BIRD_TEXT + "<p>The heron waits in the shallows for a fish to pass.</p>")
    links = ["/heron", "/heron?utm_source=x", "/heron;jsessionid=A1", "/old", "/copy", "/search"]
    site = serve({"/": page("Home", header, *links), "/heron": article, "/copy": article, "/old": redirect("/heron")})
    site.pages["/search"] = page("Search", header)

    crawl = project.crawl("in_site", seeds=site.url)

    assert sorted(row["title"] for row in crawl.rows("page")) == ["Heron", "Home", "Search"]
    assert [(row["url"], row["role"], row["allowed"]) for row in crawl.rows("form")] == [
        (f"{site.url}/", "site_search", True)
    ]


def test_sitemaps_and_opensearch_reveal_what_no_link_does(project, serve):
    description = (
        '<OpenSearchDescription><Url type="text/html" template="/find?w={searchTerms}"/></OpenSearchDescription>'
    )
    head = '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
    site = serve({"/": head + page(), "/os.xml": Reply(description, headers={"Content-Type": "text/xml"}), "*": note})
    site.pages["/robots.txt"] = f"Sitemap: {site.url}/map.xml"
    site.pages["/map.xml"] = f"<urlset><url><loc>{site.url}/hidden</loc></url></urlset>"

    crawl = project.crawl("in_site", seeds=site.url)

    assert f"{site.url}/hidden" in crawl.urls("page")
    assert [row["template"] for row in crawl.rows("form")] == [f"{site.url}/find?w={{query}}"]


def test_robots_directives_and_other_media(project, serve):
    site = serve(
        {
            "/": page("Home", BIRD_TEXT + '<a rel="nofollow" href="/unwanted">x</a>', "/closed", "/secret", "/picture"),
            "/closed": Reply(page("Closed", "<p>a bird</p>", "/behind"), headers={"X-Robots-Tag": "nofollow"}),
            "/secret": '<meta name="robots" content="noindex">' + page("Secret bird", "<p>a rare bird</p>"),
            "/picture": Reply(b'<a href="/in-picture">' * 5000, headers={"Content-Type": "image/png"}),
        }
    )

    crawl = project.crawl("in_site", seeds=site.url)

    assert sorted(site.paths) == ["/", "/closed", "/picture", "/secret"]
    assert f"{site.url}/picture" not in crawl.urls("page")
    assert sorted(top["title"] for top in project.report()["top_pages"]) == ["Closed", "Home"]


def test_a_sitemap_on_another_host_counts_for_the_site_that_declares_it(project, serve):
    site, host = serve({"/": page(), "/hidden": note}), serve({})
    site.pages["/robots.txt"] = f"Sitemap: {host.url}/index.xml"
    host.pages["/index.xml"] = f"<sitemapindex><sitemap><loc>{host.url}/1.xml</loc></sitemap></sitemapindex>"
    host.pages["/1.xml"] = f"<urlset><url><loc>{site.url}/hidden</loc><url><loc>{host.url}/own</loc></urlset>"
    project.configure(allow_private=1)

    crawl = project.crawl("in_site", seeds=site.url)

    assert crawl.urls("page") == [f"{site.url}/", f"{site.url}/hidden"]
    assert [row["site"] for row in crawl.rows("site")] == [site.name]
