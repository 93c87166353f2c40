import json

from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, as_json, page, redirect
from tests.support.webs import Catalogue, searxng

SHELL = '<!doctype html><title>App</title><div id="app"></div><script src="/app.js"></script>'
APP = f"""
app.innerHTML = {json.dumps(BIRD_TEXT)} + location.pathname + '<a href="/waders">Waders</a><img src="/logo.png">'
    + '<input id="box" placeholder="Search birds">';
box.onkeydown = (event) => event.key == 'Enter' && location.assign('/find?name=' + box.value);
"""


def script(source):
    return Reply(source, headers={"Content-Type": "text/javascript"})


def test_an_application_is_explored_and_its_template_learned(chromium, project, serve):
    site = serve({"/app.js": script(APP), "*": SHELL})

    crawl = project.crawl("in_site", seeds=site.url)

    assert [(row["rendered"], row["similarity_count"]) for row in crawl.rows("page")] == [(True, 4), (True, 4)]
    assert [row["template"] for row in crawl.rows("form")] == [f"{site.url}/find?name={{query}}"]
    assert site.paths == ["/", "/app.js", "/find", "/find", "/waders"]


def test_the_browser_is_held_to_a_pages_content_security_policy(chromium, project, serve):
    other = serve({"*": script("")})
    own = script(f"fetch('/data'); fetch('{other.url}/data'); app.textContent = 'ready'")
    shell = Reply(
        f'{SHELL}<script src="{other.url}/x.js"></script>', headers={"Content-Security-Policy": "default-src 'self'"}
    )
    site = serve({"/": shell, "/app.js": own, "/data": as_json({})})
    project.configure(allow_private=1)

    project.crawl("in_site", seeds=site.url, render="always")

    assert (site.paths, other.log) == (["/", "/app.js", "/data"], [])


def test_refresh_without_a_browser_keeps_what_was_rendered(chromium, project, serve):
    site = serve({"/app.js": script(APP.replace('"/waders"', '"#/waders"').replace("pathname", "hash")), "/": SHELL})
    crawl = project.crawl("in_site", seeds=site.url, max_pages=3)
    assert crawl.urls("page") == [f"{site.url}/", f"{site.url}/#/waders"]

    project.crawl("refresh", render="never", status=1)

    assert project.sql("SELECT state, similarity_count FROM pages") == [("live", 4), ("live", 4)]


def test_a_pages_own_requests_obey_the_rules(chromium, project, serve):
    inner = serve({"*": page()})
    calls = [f"fetch('{url}')" for url in ("/private/data", "/hop", f"{inner.url}/x", "/logout", "/open")]
    calls += [
        "fetch('/write', {method: 'POST'})",
        f"new WebSocket('ws://{inner.name}/')",
        f"window.open('{inner.url}/')",
    ]
    rules = "User-agent: *\nDisallow: /private"
    site = serve({"/robots.txt": rules, "/": SHELL, "/app.js": script(";".join(calls)), "/hop": redirect("/private/x")})

    crawl = project.crawl("in_site", seeds=site.url)

    assert sorted(site.paths) == ["/", "/app.js", "/hop", "/open"]
    assert inner.log == []
    assert f"Stopped after {len(site.log)} requests" in crawl.out


def test_rendering_takes_a_fifth_of_a_locating_crawl_at_most(chromium, project, serve):
    site = serve({"/": SHELL + "".join(f'<script src="/s{n}.js"></script>' for n in range(30)), "*": script("")})
    project.configure(providers="searxng", searxng_url=serve(searxng([site.url])).url, allow_private=1)

    project.crawl("site_locator", max_requests=50)

    assert sum(path.endswith(".js") for path in site.paths) == 10


def test_only_a_page_that_needs_it_starts_the_browser(project, serve):
    started, browser = project.folder / "started", project.folder / "browser"
    browser.write_text(f"#!/bin/sh\ntouch {started}\nexit 1\n")
    browser.chmod(0o755)
    project.configure(browser=browser)
    static = serve({"/": page(body=f"{BIRD_TEXT}{SEARCH_FORM}<script>var counted = true</script>")})
    apps = [serve({"/": SHELL}) for _ in range(2)]

    project.crawl("in_site", seeds=static.url)
    assert not started.exists()

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in apps))
    assert started.exists()
    assert crawl.err.count("playwright install chromium") == 1
    assert [row["rendered"] for row in crawl.rows("page")] == [False, False]


def test_results_that_a_script_lists_are_surfaced(chromium, project, serve):
    catalogue = Catalogue(size=25)
    lister = """
        fetch('/data' + location.search).then(reply => reply.json()).then(rows => {
            list.innerHTML = rows.length ? '' : 'No results';
            rows.forEach((row, n) => setTimeout(() => list.insertAdjacentHTML('beforeend', row), 40 * n));
        })"""
    site = serve(catalogue.pages | {"/search": page("Search", f"<ul id=list></ul><script>{lister}</script>")})
    site.pages["/data"] = lambda visit: as_json([catalogue.rows([n]) for n in catalogue.matching(visit.given["q"])])

    crawl = project.crawl("surface", seeds=site.url, details="false", max_requests=14)

    assert len(crawl.rows("record")) == 25


def test_an_applications_hidden_error_message_is_no_outage(chromium, project, serve):
    site = serve({"/app.js": script(APP), "/": f'{SHELL}<p class="hidden">An unhandled error has occurred.</p>'})

    assert project.crawl("in_site", seeds=site.url).site(site)["searchable"]
