import ssl
from itertools import pairwise

import trustme

from tests.support.sites import BIRD_TEXT, RESET, Reply, page, redirect
from tests.support.webs import library


def gaps(visits):
    return [later.at - earlier.at for earlier, later in pairwise(visits)]


def test_robots_txt_is_obeyed_by_rfc_9309(project, serve):
    home = page("Birds", BIRD_TEXT, "/open", "/private/x", "/private/open", "/via")
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: smartcrawler/2\nDisallow: /private\nAllow: /private/open\n"
    moved = serve({"/robots.txt": redirect("/rules"), "/rules": rules, "/": home, "/via": redirect("/private/y")})
    failing, dropping, forbidden = (
        serve({"/robots.txt": reply, "/": page()}) for reply in (Reply("", 500), RESET, Reply("", 403))
    )

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in (moved, failing, dropping, forbidden)))

    assert sorted(moved.paths) == ["/", "/open", "/private/open", "/rules", "/via"]
    assert (failing.paths, dropping.paths, forbidden.paths) == ([], [], ["/"])
    assert [crawl.site(site)["status"] for site in (failing, dropping)] == ["blocked", "failed"]


def test_jobs_on_one_database_share_a_sites_pace(on_each_database, project, serve):
    site = serve(library(4))

    jobs = [
        project.start_crawl("in_site", keyword=f"bird {n}", seeds=site.url, settings={"DOWNLOAD_DELAY": 0.25})
        for n in range(3)
    ]

    assert [len(project.finish(job).rows("page")) for job in jobs] == [5] * 3
    assert site.log[-1].at - site.log[0].at > 0.25 * (len(site.log) - 3)


def test_crawl_delay_and_retry_after_hold_for_the_whole_site(project, serve):
    slow = serve(library(3) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.7"})
    refusals = iter([Reply("", 429, {"Retry-After": "2"}), Reply("", 503)])
    strained = serve(
        {"/": page("Birds", BIRD_TEXT, "/a", "/b"), "*": lambda visit: next(refusals, page(visit.path, "x"))}
    )

    crawl = project.crawl("in_site", seeds=f"{slow.url} {strained.url}")

    assert min(gaps(slow.log)) >= 0.7
    first = next(n for n, visit in enumerate(strained.log) if visit.path in ("/a", "/b"))
    assert min(gaps(strained.log[first : first + 3])) >= 2
    assert crawl.site(strained)["pages"] == 3


def test_a_long_pause_is_left_for_the_next_run(project, serve):
    site = serve({"/": page("Birds", BIRD_TEXT, "/a", "/b"), "*": Reply("", 429, {"Retry-After": "3600"})})

    crawl = project.crawl("in_site", seeds=site.url)

    assert len(site.paths) == 2
    assert "asked for a long pause" in crawl.out


def test_by_default_one_domain_gets_a_request_a_second(project, serve):
    sites = [serve({"/": page()}, host="127.0.0.1") for _ in range(2)]
    project.configure(contact="https://example.org/crawler")

    project.run(
        "crawl", "in_site", "-a", "keyword=bird", "-a", f"seeds={sites[0].url},{sites[1].url}", "-a", "max_pages=1"
    )

    visits = sorted((visit for site in sites for visit in site.log), key=lambda visit: visit.at)
    assert len(visits) == 4
    assert min(gaps(visits)) > 0.7
    assert "+https://example.org/crawler" in visits[0].headers["user-agent"]


def test_links_that_act_are_not_followed(project, serve):
    acting = ["/logout", "/post/7/delete", "/shop?add-to-cart=3", "/cart/add/9", "/x?action=vote&id=1"]
    site = serve({"/": page("Birds", BIRD_TEXT, *acting, "/cartography", "/hop"), "/hop": redirect("/logout")})

    project.crawl("in_site", seeds=site.url)

    assert sorted(site.paths) == ["/", "/cartography", "/hop"]


def test_neither_a_link_nor_a_redirect_leads_to_a_private_address(project, serve):
    inner = serve({"*": page()})
    moved = serve({"/": redirect(inner.url)})
    seed = serve({"/": page("Birds", BIRD_TEXT, inner.url, f"http://localhost:{inner.port}/")})

    crawl = project.crawl("site_locator", seeds=f"{seed.url} {moved.url}")

    assert inner.log == []
    assert (crawl.site(inner)["status"], crawl.site(moved)["status"]) == ("blocked", "blocked")
    assert "SMARTCRAWLER_ALLOW_PRIVATE" in crawl.out


def test_the_guard_checks_the_address_that_a_name_resolves_to(project, serve):
    inner = serve({"*": page()}, host="127.0.0.1")
    names = [f"http://{name}.test:{inner.port}/" for name in ("inner", "vögel")]
    seed = serve({"/": page("Birds", BIRD_TEXT, *names)}, host="127.0.0.1")
    resolver = {"TWISTED_DNS_RESOLVER": "tests.support.resolver.LoopbackResolver"}

    crawl = project.crawl("site_locator", seeds=f"http://seed.test:{seed.port}/", settings=resolver)
    assert (seed.paths, inner.log) == (["/"], [])
    assert sorted(row["status"] for row in crawl.rows("site")) == ["blocked", "blocked", "explored"]

    project.configure(allow_private=1)
    project.crawl("site_locator", seeds=f"http://seed.test:{seed.port}/", settings=resolver)
    assert inner.paths == ["/", "/"]


def test_a_proxy_gets_the_names_unresolved(project, serve):
    proxy = serve({"http://birds.test/": Reply(page(), headers={"Set-Cookie": "a=1"})})
    project.environment |= {"http_proxy": proxy.url, "https_proxy": proxy.url, "TLDEXTRACT_CACHE": str(project.folder)}

    crawl = project.crawl("in_site", seeds="birds.test")

    assert crawl.urls("page") == ["http://birds.test/"]


def test_certificates_are_verified(project, serve):
    trusted, unknown = trustme.CA(), trustme.CA()
    sites = []
    for authority, name in ((trusted, "127.0.0.1"), (trusted, "other.test"), (unknown, "127.0.0.1")):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        sites.append(serve({"/": page()}, host="127.0.0.1", tls=context))
    trusted.cert_pem.write_to_path(project.folder / "authority.pem")
    project.environment["SSL_CERT_FILE"] = str(project.folder / "authority.pem")

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in sites))

    assert [site.paths for site in sites] == [["/"], [], []]
    assert crawl.out.count("certificate is not valid") == 2
