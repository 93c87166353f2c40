"""What the pages say of a large or an odd crawl."""

import csv
import html
import re
from typing import get_args

import pytest

from smartcrawler.harvest.progress import Forecast
from smartcrawler.harvest.stopping import HAS_EVERYTHING, SOURCE_STOPS
from smartcrawler.ranking.site import StopRule
from smartcrawler.store.db import schema
from smartcrawler.web import wording


def text_of(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", reply.raise_for_status().text)).split())


def all_pages(server, url):
    while url:
        yield (reply := server.get(url).raise_for_status())
        url = (following := re.search(r'rel="next" href="([^"]+)"', reply.text)) and html.unescape(following[1])


def sites_on(server, url):
    return [site for reply in all_pages(server, url) for site in re.findall(r"<cite>(\S+)</cite>", reply.text)]


def test_every_site_can_be_reached_and_the_chart_agrees_with_the_figure(stored, start_server):
    deep, others = [f"deep{n}.test" for n in range(70)], [f"other{n}.test" for n in range(520)]
    first = stored.run(outcome="max_requests", requests=2000)
    stored.run(outcome="finished", requests=30)
    stored.databases(deep[:-1])
    stored.databases(deep[-1:], status="queued", score=0.6)
    stored.sites(others, relevant=False, status="rejected", score=0.1)
    with stored.database.writing() as connection:
        connection.execute(
            schema.harvests.insert(), [{"run": first.id, "site": site, "requests": 9} for site in deep[:60]]
        )
    server = start_server()

    assert sorted(sites_on(server, "/crawl?keyword=bird")) == sorted(deep)
    assert sorted(sites_on(server, "/sites?keyword=bird")) == sorted(deep + others)
    assert len(server.get("/api/crawl?keyword=bird").json()["sites"]) == 590
    assert sites_on(server, "/crawl?keyword=bird&sort=score")[0] == deep[-1]
    assert sites_on(server, "/sites?keyword=bird&show=deep&filter=DEEP6&sort=-title")[:2] == [
        "deep69.test",
        "deep68.test",
    ]
    reply = server.get("/crawl?keyword=bird")
    assert 'aria-label="70 searchable sites in 2030 requests"' in reply.text
    assert "databases 70" in text_of(reply) and "It spent its budget" in text_of(reply)
    assert "max_requests" not in text_of(reply)


def test_a_sites_page_says_what_is_true_of_its_records(project, stored, start_server):
    running = stored.run("surface", "surface")
    stored.run("refresh", "refresh", outcome="finished", detail="no page could be read")
    stored.databases(["whole.test", "retired.test"], {"stop_reason": "complete"}, stop_rule="no_links")
    stored.databases(["busy.test"], {"stop_reason": "unfinished"}, run=running.id)
    stored.databases(["left.test"], {"stop_reason": "unfinished"}, run=99)
    stored.records("whole.test", [{"title": "Owl"}])
    stored.records("retired.test", [{"title": "Owl", "retired": True}])
    stored.add(
        schema.documents, [{"key": "d", "site": "whole.test", "url": "http://whole.test/a.pdf", "title": "Atlas"}]
    )
    server = start_server()

    def said(site):
        project.sql(f"UPDATE runs SET seen_at = 1e12 WHERE id = {running.id}")
        return text_of(server.get("/site", params={"keyword": "bird", "site": site}))

    assert all(part in said("WWW.Whole.test") for part in ("All records are in", "Atlas", "followed every link"))
    assert "1 record has been retired" in said("retired.test") and "are in" not in said("retired.test")
    assert "being collected now" in said("busy.test")
    assert "Collect it again to go on" in said("left.test")
    assert "Updating ended" in (runs := text_of(server.get("/crawl?keyword=bird"))) and "No page could be read." in runs
    unknown = [
        "/site?site=x.test",
        "/site?site=%3C",
        "/download?site=x.test",
        "/download?form=x",
        "/records?form=x",
        "/record?id=x",
    ]
    assert {server.get(f"{path}&keyword=bird").status_code for path in unknown} == {404}


@pytest.mark.usefixtures("on_each_database")
def test_records_are_paged_sorted_and_downloaded_and_stay_text(stored, start_server):
    attack = "<img src=x onerror=alert(1)>"
    rows = [{"title": f"Owl {n}", "data": {"Year": str(n), "Seen by": ["Ann", "Bo"]}} for n in range(120)]
    rows += [{"title": attack, "data": {f'"{attack}': attack, "Map": "here", "Map URL": "javascript:alert(1)"}}]
    stored.databases(["a.test", "b.test"], {"stop_reason": "complete"}, title="Owls / Eulen: 鳥")
    stored.records("a.test", rows)
    stored.records("b.test", rows[:3])
    server, table = start_server(), "/records?keyword=bird&form=a.test"

    pages = "".join(reply.text for reply in all_pages(server, table))
    record = server.get("/record?keyword=bird&id=a.test/120").raise_for_status().text
    assert len(set(re.findall(r"/record\?[^\"]+", pages))) == 121 and "Ann; Bo" in pages
    assert "<img src=x" not in pages + record and "javascript:" not in pages + record
    by_year = server.get(f"/api{table}&sort=-data.Year&filter=owls").json()
    assert (by_year["total"], [row["data"]["Year"] for row in by_year["records"][:2]]) == (120, ["119", "118"])
    asked = server.get("/api/records?keyword=bird&where=data.Year>=2&where=data.Year<4&columns=site,data.Year").json()
    assert (asked["total"], asked["records"][-1]) == (3, {"site": "b.test", "data.Year": "2"})
    assert "did you mean year?" in server.get("/api/records?keyword=bird&where=yaer<4").text
    assert server.get(f'{table}&sort=data."{attack}&page=9').status_code == 200
    download = server.get("/download?keyword=bird&form=a.test")
    assert download.headers["content-disposition"].endswith("Owls%20Eulen%20%E9%B3%A5.csv")
    assert [row["data.Year"] for row in csv.DictReader(download.text.splitlines())][-2:] == ["119", ""]


def test_each_rule_for_leaving_a_site_has_a_sentence():
    assert all(wording.in_words(rule, "stop_rule").endswith(".") for rule in get_args(StopRule))


def test_every_shortfall_has_a_next_step_in_plain_words(project, stored, start_server):
    reasons = sorted(set(SOURCE_STOPS) - {*HAS_EVERYTHING, "same_records"})
    for number, reason in enumerate(reasons):
        stored.databases([f"s{number}.test"], {"stop_reason": reason})
    stored.sites(["waiting.test"], status="queued", visits=0, score=0.0)
    stored.sites(["down.test"], status="blocked", detail="robots.txt answers with status 502")
    stored.run(), project.sql("UPDATE runs SET seen_at = 0")
    server = start_server()

    pages = {name: server.get(f"/{name}?keyword=bird") for name in ("crawl", "sites", "records")}
    waiting, down = (text_of(server.get(f"/site?keyword=bird&site={name}.test")) for name in ("waiting", "down"))

    assert pages["crawl"].text.count('class="lacking"') == len(reasons)
    assert f"{len(reasons)} databases have not given all records" in text_of(pages["records"])
    said = " ".join([*map(text_of, pages.values()), waiting, down, text_of(server.get("/"))])
    assert re.findall(r"deep site|\bsource|\broute|surfac|harvest|\bseed|-a queries", said, re.I) == []
    assert "not read yet" in waiting and "0.00" not in waiting and "No search" not in waiting
    assert "not reached" in down and "closed to crawlers" not in down
    assert "data-running" in pages["crawl"].text and "may be paused" in text_of(pages["crawl"])


def test_each_database_shows_how_far_it_has_come(project, stored, start_server):
    run = stored.run("surface", "surface")
    stored.databases(["b.test"], {"stop_reason": "unfinished"}, run=run.id, forecast=Forecast(100, 300, 0, pace=2))
    server = start_server()
    project.sql("UPDATE runs SET seen_at = 1e12")

    assert "25% done about 10 minutes left" in text_of(server.get("/crawl?keyword=bird"))


def test_only_a_records_own_page_is_linked(stored, start_server):
    stored.databases(["a.test"])
    listed = [{"title": f"Owl {n}", "url": "http://a.test/search?q=owl"} for n in range(2)]
    stored.records("a.test", [*listed, {"title": "Barn owl"}])
    server = start_server()

    assert ["See it on" in server.get(f"/record?keyword=bird&id=a.test/{n}").text for n in range(3)] == [
        False,
        False,
        True,
    ]
    assert 'href="http://a.test/search?q=owl">Owl' not in server.get("/?q=owl").text
