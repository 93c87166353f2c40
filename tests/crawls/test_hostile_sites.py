import csv
import gzip
import random
import re
import time

from warcio.archiveiterator import ArchiveIterator

from tests.support.sites import BIRD_TEXT, RESET, SEARCH_FORM, Reply, page, redirect, word
from tests.support.webs import library

BOMB = Reply(gzip.compress(b" " * 200 * 2**20, 1), headers={"Content-Encoding": "gzip"})


def test_pages_past_a_limit_are_cut_or_skipped_and_logged(project, serve):
    costly = {
        "/links": "bird " + "".join(f'<a href="/p{n}.png">x</a>' for n in range(200_000)),
        "/nested": "<div>" * 100_000 + "a bird",
        "/controls": "<form>" + "<input name=a>" * 20_000,
        "/bomb": BOMB,
        "/huge": b"x" * 21 * 2**20,
        "/loop": redirect("/loop"),
        "/stall": lambda visit: time.sleep(8),
    }
    site = serve(costly | {"/": page("Birds", BIRD_TEXT, *costly, "/" + "a" * 3000, "/last"), "/last": page("Last")})

    crawl = project.crawl("in_site", seeds=site.url, settings={"DOWNLOAD_TIMEOUT": 4, "RETRY_TIMES": 0})

    counts = {row["url"].removeprefix(site.url): row["similarity_count"] for row in crawl.rows("page")}
    assert counts == {"/": 4, "/links": 1, "/nested": 1, "/controls": 0, "/last": 4}
    logged = {(path, limit) for limit, path in re.findall(r"Limit reached \((.*?)\): http://[^/]*(\S+)", crawl.err)}
    expected = {
        "/links": "links",
        "/nested": "nesting",
        "/controls": "controls",
        "/bomb": "too large",
        "/huge": "too large",
    }
    assert logged >= {*expected.items(), ("/loop", "too many redirects"), ("/stall", "timed out")}


def test_endless_spaces_are_left_and_a_real_series_is_read(project, serve):
    def month(visit):
        n = int(visit.given.get("month", 0))
        return page(f"Events {2000 + n}", f"<p>No events in month {n}.</p>", f"/?month={n + 1}", f"/?month={n - 1}")

    def facets(visit):
        chosen = set(visit.given)
        links = ["/?" + "&".join(f"{name}=1" for name in sorted(chosen | {word(n)})) for n in range(12)]
        return page(
            "Shop",
            f"<p>Filters: {' '.join(sorted(chosen))}</p><p>Boots</p>"
            + "".join(f'<a href="{url}">filter</a> ' for url in links),
        )

    def series(visit):
        n = int(visit.path.partition("-")[2] or 0)
        return page(f"Note {n}", f"<p>We saw the {word(n)} today.</p>", *[f"/note-{n + 1}"] * (n < 300))

    sites = [serve({"*": handler}) for handler in (month, facets, series)]

    project.crawl("in_site", seeds=" ".join(site.url for site in sites), max_pages=1000, max_depth=1000)

    assert max(len(sites[0].log), len(sites[1].log)) <= 40
    assert sites[2].paths[-1] == "/note-300"


def test_a_crawl_outlives_one_failure_in_five_within_its_budget(project, serve):
    chance = random.Random(1)
    faults = [
        RESET,
        Reply("", 429, {"Retry-After": "0"}),
        Reply("", 503, {"Retry-After": "0"}),
        Reply(b"\xff\x00<" * 99),
        BOMB,
    ]

    def unreliable(pages):
        def answer(visit):
            reply = pages.get(visit.path, pages["*"])
            return chance.choice(faults) if chance.random() < 0.2 else reply(visit) if callable(reply) else reply

        return {"*": answer, "/robots.txt": answer}

    sites = [serve(unreliable(library(60, number))) for number in range(6)]

    crawl = project.crawl("in_site", seeds=" ".join(site.url for site in sites), max_requests=300)

    assert sum(len(site.log) for site in sites) <= 300
    assert sum(row["searchable"] for row in crawl.rows("site")) == 6


def test_crawled_text_stays_text(project, serve):
    title = '=HYPERLINK("http://a.test") [bold]bird\x1b[2J'
    site = serve({"/": page(title, BIRD_TEXT + SEARCH_FORM.replace('"q"', '"q\x1b]0;x\x07"'))})

    crawl = project.crawl("in_site", "-O", project.folder / "feed.csv", "-L", "DEBUG", seeds=site.url)

    assert crawl.rows("page")[0]["title"] == '=HYPERLINK("http://a.test") [bold]bird[2J'
    assert {row["title"][:2] for row in csv.DictReader((project.folder / "feed.csv").open())} == {"'=", ""}
    assert "[bold]bird" in crawl.out
    assert "\x1b" not in crawl.out + crawl.err + project.run("report", "bird").out


def test_warc_files_hold_each_exchange(project, serve):
    packed = Reply(gzip.compress(page().encode()), headers={"Content-Encoding": "gzip", "ETag": '"café"'})
    site = serve({"/": redirect("/home"), "/home": packed})
    project.configure(warc_dir=project.folder / "warc")

    project.crawl("in_site", seeds=site.url)

    [file] = (project.folder / "warc").iterdir()
    replies = {
        record.rec_headers["WARC-Target-URI"]: (record.http_headers.get_statuscode(), record.content_stream().read())
        for record in ArchiveIterator(file.open("rb"), check_digests="raise")
        if record.rec_type == "response"
    }
    assert len(replies) == len(site.log)
    assert (replies[f"{site.url}/"][0], replies[f"{site.url}/home"]) == ("302", ("200", page().encode()))
    assert 'Etag: "café"'.encode("latin-1").lower() in gzip.decompress(file.read_bytes()).lower()
    assert {visit.headers["accept-encoding"] for visit in site.log} == {"gzip"}
