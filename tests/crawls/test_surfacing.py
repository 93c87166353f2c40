import csv
import re
import secrets
from html import escape

from tests.support import django_site
from tests.support.herbarium import INTRODUCTION, listed, matching, next_link, paged, title
from tests.support.herbarium import site as herbarium
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, as_json, page, redirect, word
from tests.support.webs import KINDS, Catalogue


def searches(site):
    return [visit.target for visit in site.log if visit.path == "/search"]


def test_stored_forms_give_records_with_their_details(on_each_database, project, web):
    project.crawl("site_locator")

    crawl = project.crawl("surface")

    records = {row["url"]: row for row in crawl.rows("record")}
    assert len(records) == len(crawl.rows("record")) == 70
    heron = records[f"{web.museum.url}/record/5"]
    assert (heron["title"], heron["data"]) == (Catalogue().title(5), {"Ring": "R5", "Kind": "heron"})
    assert "Notes:" in heron["text"]
    assert "Site menu" not in heron["text"]
    assert [(row["records"], row["estimated_total"], row["stop_reason"]) for row in crawl.rows("form")] == [
        (35, 35, "exhausted")
    ] * 2
    assert "35 records (" in crawl.out
    assert searches(web.bakery) == []

    project.run("export", "bird", "--kinds", "record", "--site", web.museum.name, "-O", project.folder / "records.csv")
    assert sorted(row["data.Ring"] for row in csv.DictReader((project.folder / "records.csv").open())) == sorted(
        f"R{n}" for n in range(35)
    )
    assert project.run("retire", "--irrelevant", "--json").json["records"] == 0


def test_rarer_words_get_past_a_cap_and_a_later_run_repeats_no_query(project, serve):
    site = serve(Catalogue(size=150, cap=20).pages)

    first = project.crawl("surface", seeds=site.url, details="false", max_requests=15, queries="plover")
    second = project.crawl("surface", seeds=site.url, details="false")

    assert searches(site)[2] == "/search?q=plover"
    assert first.rows("form")[0]["stop_reason"] == "unfinished"
    assert len(first.rows("record")) < 140 <= len(second.rows("record")) == len(set(second.urls("record")))
    assert len(searches(site)) == len(set(searches(site)))
    assert not any(path.startswith("/record") for path in site.paths)


def test_a_list_that_fails_midway_is_read_on_by_a_later_run(project, serve):
    catalogue = Catalogue()
    site = serve(
        catalogue.pages
        | {"/search": lambda visit: Reply("", 502) if "start" in visit.given else catalogue.results(visit)}
    )
    project.crawl("surface", seeds=site.url, details="false", max_requests=11, queries="bird," + "long" * 600)
    site.pages["/search"] = catalogue.results

    project.crawl("surface", seeds=site.url, details="false")

    assert searches(site).count("/search?q=bird") == 2  # its last page shows whether the order has held
    assert "/search?q=bird&start=30" in searches(site)


def test_django_with_a_csrf_token_and_paging_by_session(project):
    with django_site.running() as url:
        crawl = project.crawl("surface", seeds=url, details="false")

    assert len(crawl.rows("record")) == django_site.CATALOGUE.size


def test_tokens_that_work_only_once_are_fetched_anew(project, serve):
    catalogue, tokens = Catalogue(size=8, form=""), set()

    def home(visit):
        tokens.add(token := f"1{secrets.token_hex(12)}")
        return page(
            body=SEARCH_FORM.replace(">", f' method="post"><input type="hidden" name="token" value="{token}">', 1)
        )

    def results(visit):
        is_valid = visit.given.get("token") in tokens
        tokens.discard(visit.given.get("token"))
        return catalogue.results(visit) if is_valid else Reply("Expired", 403)

    crawl = project.crawl("surface", seeds=serve({"/": home, "/search": results}).url, details="false")

    assert len(crawl.rows("record")) == 8


def test_a_form_of_selects_is_varied_one_at_a_time(project, serve):
    def select(name, values):
        return f'<select name="{name}">{"".join(f"<option>{value}" for value in values)}</select>'

    def results(visit):
        rows = "".join(f"<tr><td>{visit.given['kind']} {n}<td>ringed in {1990 + n}" for n in range(3))
        return page("Results", f"<table><tr><th>Bird<th>Note{rows}</table>")

    selects = (
        select("kind", KINDS)
        + select("colour", ["red", "green", "blue", "grey", "black"])
        + select("size", [10, 50, 100])
    )
    site = serve(
        {
            "/": page(body=f'{BIRD_TEXT}<form action="/search">{selects}<button>Search</button></form>'),
            "/search": results,
        }
    )

    crawl = project.crawl("surface", seeds=site.url)

    assert sorted(row["data"]["Bird"] for row in crawl.rows("record")) == sorted(
        f"{kind} {n}" for kind in KINDS for n in range(3)
    )
    assert len(searches(site)) == 7
    assert all("size=100" in target for target in searches(site))


def test_a_template_seed_may_answer_in_json_and_scope_keeps_to_the_topic(project, serve):
    things = [{"name": name, "url": f"/{n}"} for n, name in enumerate(["Bird of prey", "Sea bird", "Sea horse"])]
    site = serve(
        {"/api": lambda visit: as_json({"items": [t for t in things if visit.given["w"] in t["name"].lower()]})}
    )

    on_topic = project.crawl("surface", seeds=f"{site.url}/api?w={{query}}", details="false", scope="topic")
    everything = project.crawl("surface", seeds=f"{site.url}/api?w={{query}}", details="false")

    assert (len(on_topic.rows("record")), len(everything.rows("record"))) == (2, 3)


def test_hopeless_forms_are_given_up_with_their_reason(project, serve):
    login = page("Log in", '<form method="post"><input name="user"><input type="password" name="word"></form>')
    home = page(
        body=BIRD_TEXT + SEARCH_FORM + '<form action="/send" method="post"><textarea name="m"></textarea></form>'
    )
    faults = {
        "errors": {"/search": Reply("", 500)},
        "ignores_query": {"/search": page("All", f"<ul>{Catalogue().rows(range(5))}</ul>")},
        "no_results": {"/search": lambda visit: page("Search", f"No results for {escape(visit.given['q'])}")},
        "login": {"/search": redirect("/login"), "/login": login},
        "captcha": {"/search": Reply('<div class="g-recaptcha"></div>', 403)},
        "robots": {"/robots.txt": "User-agent: *\nDisallow: /search"},
    }
    sites = {reason: serve({"/": home} | pages) for reason, pages in faults.items()}

    crawl = project.crawl("surface", seeds=" ".join(site.url for site in sites.values()))

    reasons = {row["site"]: row["stop_reason"] for row in crawl.rows("form") if row["searchable"]}
    assert reasons == {site.name: reason for reason, site in sites.items()}
    assert crawl.rows("record") == []
    assert max(len(searches(site)) for reason, site in sites.items() if reason != "no_results") <= 8
    assert {visit.method for site in sites.values() for visit in site.log} == {"GET"}


def test_two_forms_over_one_collection_are_one_database_also_in_a_later_run(on_each_database, project, serve):
    advanced = '<form action="/advanced"><input name="q"><input name="year"><button>Search</button></form>'
    pages = paged(next_link, SEARCH_FORM + advanced)
    results = pages["/search"]
    site = serve(pages | {"/advanced": lambda visit: re.sub(r"(/sheet/\d+)", r"\1?view=table", results(visit))})

    project.crawl("surface", seeds=site.url, details="false", max_requests=16)
    crawl = project.crawl("surface", details="false")

    lead, other = sorted(crawl.rows("form"), key=lambda row: -row["records"])
    assert (lead["records"], lead["estimated_total"], lead["stop_reason"]) == (45, 45, "complete")
    assert (other["records"], other["stop_reason"]) == (0, "same_records")
    assert [row["form_id"] for row in crawl.rows("record")] == [lead["id"]] * 45
    assert "(the same database)" in crawl.out


def test_a_second_step_is_stored_and_harvested_and_the_summary_says_what_is_missing(project, serve):
    first_step = '<form method="post" action="/step"><input type="checkbox" name="db" value="a" checked>'
    first_step += '<input type="checkbox" name="db" value="b" checked><button>Search these</button></form>'
    pages = herbarium(lambda v: f"<p>{len(matching(v.given['q']))} results</p>{listed(matching(v.given['q'])[:10])}")
    site = serve(pages | {"/": page(body=first_step), "/step": pages["/"]})

    crawl = project.crawl("surface", seeds=site.url, details="false")

    assert sorted((row["records"], row["stop_reason"]) for row in crawl.rows("form")) == [
        (0, "same_records"),
        (30, "capped"),
    ]
    assert "30 records of about 45, so some 15 are missing" in crawl.out
    assert "narrower questions may reach the rest" in " ".join(crawl.out.split())


def test_a_control_is_clicked_once_and_only_its_request_for_a_page_is_sent(chromium, project, serve):
    script = """<script src="/more.js"></script>"""
    pages = paged(lambda query, number: f'<button id="more" data-q="{query}">Show ten more</button>{script}', total="")
    pages["/more.js"] = Reply(
        """more.onclick = () => {
            navigator.sendBeacon('/count'); fetch('/log?p=2', {method: 'POST'});
            fetch(`/rows?term=${more.dataset.q}&skip=10`, {headers: {'X-Requested-With': 'fetch'}});
        }""",
        headers={"Content-Type": "text/javascript"},
    )
    pages["/rows"] = lambda v: (
        listed(matching(v.given["term"])[int(v.given["skip"]) :][:10]) * ("x-requested-with" in v.headers)
    )
    site = serve(pages)

    crawl = project.crawl("surface", seeds=site.url, details="false")

    assert (len(crawl.rows("record")), crawl.rows("form")[0]["stop_reason"]) == (45, "exhausted")
    assert {visit.method for visit in site.log} == {"GET"}
    assert "/rows?term=&skip=40" in [visit.target for visit in site.log]


def test_a_search_that_redirects_to_its_one_hit_gives_that_record(project, serve):
    def results(visit):
        found = [n for n in range(45) if visit.given["q"] == word(n)] or matching(visit.given["q"])[:10]
        return redirect(f"/sheet/{found[0]}") if len(found) == 1 else page("Herbarium", listed(found))

    def sheet(visit):
        number = int(visit.path.rpartition("/")[2])
        return page(title(number), f"<h1>{title(number)}</h1><dl><dt>Pressed<dd>{1900 + number}<dt>Box<dd>B7</dl>")

    site = serve({"/": page("Herbarium", INTRODUCTION + SEARCH_FORM), "/search": results, "*": sheet})

    crawl = project.crawl("surface", seeds=site.url, queries=word(14), details="false")

    [record] = [row for row in crawl.rows("record") if row["url"] == f"{site.url}/sheet/14"]
    assert (record["title"], record["data"]["Pressed"], len(crawl.rows("record"))) == (title(14), "1914", 31)


def test_the_queries_that_made_a_capped_database_whole_are_sent_again_by_refresh(project, serve):
    def results(visit):
        found = {"zebu": range(10, 13), "": range(13)}.get(visit.given["q"], [])
        return page("Herbarium", f"<p>{len(found)} results</p>" * bool(found) + listed(found[:10]))

    site = serve({"/": page("Herbarium", SEARCH_FORM), "/search": results})
    project.crawl("surface", seeds=site.url, queries="zebu", details="false")

    project.crawl("refresh")

    [row] = project.library().databases("bird")
    assert (row["records"], row["stop_reason"]) == (13, "complete")
    assert sum(visit.given.get("q") == "zebu" for visit in site.log) == 2


def test_a_record_that_is_deleted_during_its_first_harvest_is_withdrawn(project, serve):
    live = list(range(43))

    def results(visit):
        start = int(visit.given.get("offset", 0))
        if start == 20 and 4 in live:
            live.remove(4)
        found = [] if visit.given["q"] else live
        hits = [{"title": f"Owl {word(n)}", "url": f"/record/{n}"} for n in found[start : start + 10]]
        return as_json({"total": len(found), "results": hits})

    site = serve({"/api": results})

    crawl = project.crawl("surface", seeds=site.url + "/api?q={query}&offset=0", details="false")

    stored = project.run("export", "bird", "--kinds", "record", "--json").json
    assert [(form["records"], form["stop_reason"]) for form in crawl.rows("form")] == [(42, "complete")]
    assert [row["url"] for row in stored if row["withdrawn_at"]] == [f"{site.url}/record/4"]
