"""Whole crawls for a question by common names, for files, and for the search log."""

import gzip
import hashlib
import shlex
import subprocess

from smartcrawler import limits
from smartcrawler.store.db.database import Database
from tests.support.sites import BIRD_TEXT, Reply, as_json, page, redirect, word
from tests.support.stored import Stored

BOOKS = [(n, f"{word(n).title()} birds", ("Gould", "Lear")[n % 2], 1880 + 4 * n) for n in range(12)]
PDF = b"%PDF-1.4\n" + bytes(range(256)) * 40


def catalogue(controls):
    """Its rows have the year, and only its records' pages the author."""

    def results(visit):
        given = visit.given
        found = [x for x in BOOKS if given.get("au", "") in x[2] and given.get("q", "") in x[1].lower()]
        rows = "".join(f'<tr><td><a href="/book/{n}">{title}</a><td>{year}' for n, title, _, year in found)
        return page("Results", f"<p>{len(found)} results</p><table><tr><th>Title<th>Jahr{rows}</table>")

    def book(visit):
        n, title, author, year = BOOKS[int(visit.path.rpartition("/")[2])]
        facts = (
            f"<dl><dt>Verfasser<dd>{author}, John<dt>Jahr<dd>{year}</dl><p>{word(n + 50)} {word(n + 90)} {word(n + 70)}"
        )
        return page(title, f'<h1>{title}</h1>{facts} <a href="/files/{n}.pdf">Download</a>')

    form = f'<h2>Search the catalogue</h2><form action="/search"><input type=search name=q>{controls}<button>Search</button></form>'
    return {"/": page(body=BIRD_TEXT + form), "/search": results} | {f"/book/{n}": book for n in range(12)}


def test_a_question_is_asked_where_it_can_be_and_its_log_repeats_it(project, serve, tmp_path):
    able, plain = serve(catalogue("<label>Author <input name=au></label>")), serve(catalogue(""))
    question = {"seeds": f"{able.url} {plain.url}", "fill": "creators=Gould&year<1900", "scope": "queries"}

    crawl = project.crawl("surface", **question)

    answers = [(row["site"], row["metadata"]["year"], row["metadata"]["creators"]) for row in crawl.rows("record")]
    assert sorted(answers) == [
        (site.name, year, ["Gould, John"]) for site in (able, plain) for year in (1880, 1888, 1896)
    ]
    assert "the site was asked for creators (as au); year was filtered here; 3 records were left out" in crawl.out
    assert "creators and year were filtered here; 9 records were left out" in crawl.out
    assert sorted(path for path in plain.paths if "book" in path) == [f"/book/{n}" for n in range(5)]
    assert all(row["files"][0]["media_type"] == "application/pdf" for row in crawl.rows("record"))
    with project.library() as library:
        library.vet("bird", reject="spam.test", note="<b>sells</b> | seed")
        log = library.report("bird", log=True)
    assert log["records"] == {"collected": 6, "copies_removed": 3, "left": 3}
    assert r"| spam.test | \<b\>sells\</b\> \| seed |" in project.run("report", "bird", "--log").out

    assert (
        "nothing was deleted" in project.finish(project.start("delete", "bird", stdin=subprocess.DEVNULL), status=1).err
    )
    assert "with 3 sites" in project.answer("y\n", "delete", "bird").out
    project.run(*shlex.split(log["commands"][0])[1:], "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0")
    merged = project.run("export", "bird", "--merge", "--where", "year>1880", "--columns", "year,sites", "--json").json
    assert sorted((row["year"], len(row["sites"])) for row in merged) == [(1888, 2), (1896, 2)]


def test_a_record_is_no_answer_until_its_page_has_shown_it(project, serve):
    question = {"seeds": serve(catalogue("")).url, "fill": "creators=Lear", "scope": "queries"}

    cut, rest = project.crawl("surface", max_requests=11, **question), project.crawl("surface", **question)

    assert 0 < len(cut.rows("record")) < 6 == len(rest.rows("record"))
    assert {row["metadata"]["creators"][0] for row in cut.rows("record") + rest.rows("record")} == {"Lear, John"}
    assert "collect it again to go on" in cut.out and "it has no more to give" in rest.out


def test_a_convention_that_shows_late_reaches_the_records_before_it(project, serve):
    days = ["03/04/1887"] * 5 + ["13/05/1887"]

    def listing(visit):
        start = int(visit.given.get("offset", 0))
        rows = [{"id": n, "title": word(n), "date": days[n], "author": "Lear"} for n in range(start, start + 3)]
        return as_json({"total": 6, "next": None if start else "/api/records?offset=3", "results": rows})

    crawl = project.crawl("surface", seeds=serve({"/api/records": listing}).url + "/api/records", details="false")

    assert [row["metadata"]["date"] for row in crawl.rows("record")][2:4] == ["1887", "1887-04-03"]
    assert project.sql("SELECT count(*) FROM records WHERE common LIKE '%1887-04-03%'") == [(5,)]


def test_files_are_checked_resumed_and_fetched_once(project, serve, tmp_path):
    large = PDF + bytes(limits.BODY_BYTES)

    def breaking_off(visit):
        """Each reply ends after half of the file."""
        start, half = int(visit.headers.get("range", "bytes=0-")[6:-1]), len(large) // 2 + 1
        headers = {"ETag": '"1"', "Content-Length": len(large) - start, "Connection": "close"}
        headers |= {"Content-Range": f"bytes {start}-{len(large) - 1}/{len(large)}"} if start else {}
        return Reply(large[start : start + half], 206 if start else 200, headers)

    login = page("Log in", "<form><input type=password name=p></form>")
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/moved.pdf": redirect("/a.pdf"),
            **dict.fromkeys(("/a.pdf", "/mirror.pdf", "/changed.pdf"), Reply(PDF)),
            "/get": Reply(PDF, headers={"Content-Disposition": 'attachment; filename="../../.profile.pdf"'}),
            "/packed.pdf": Reply(gzip.compress(PDF), headers={"Content-Encoding": "gzip"}),
            "/login.pdf": Reply(login, headers={"Content-Type": "application/pdf"}),
            "/table": Reply("a,b\n1,2\n", headers={"Content-Type": "text/csv"}),
            "/large.pdf": breaking_off,
        }
    )
    md5 = hashlib.md5(PDF).hexdigest()
    paths = "/moved.pdf /moved.pdf /mirror.pdf /changed.pdf /get /packed.pdf /login.pdf /table /private.pdf /large.pdf".split()
    sums = {"/moved.pdf": md5, "/mirror.pdf": md5, "/changed.pdf": "0" * 32}
    database = Database.open(project.database_url)
    Stored(database).records(
        "a.test", [{"title": x, "data": {"files": [{"url": site.url + x, "md5": sums.get(x)}]}} for x in paths]
    )
    database.close()
    project.configure(allow_private=1)
    options = {"file_types": "pdf", "settings": {"FILES_STORE": tmp_path / "store"}}

    first = project.crawl("download", max_bytes="1MB", **options)
    asked, site.log = site.paths, []
    second = project.crawl("download", "--json", **options)

    assert "To download: 8 files, 8 of unknown size. At most 1 MiB" in first.err
    assert sorted(asked) == sorted({*paths, "/a.pdf"} - {"/mirror.pdf", "/private.pdf"})
    assert all(why in first.out for why in ("checksum", "asks for a login", "robots.txt forbids", "max_bytes"))
    assert sorted(site.paths) == ["/changed.pdf", "/large.pdf", "/large.pdf", "/login.pdf", "/table"]
    assert second.json["files"] == {
        "saved": 1,
        "earlier": 3,
        "failed": 3,
        "other_type": 1,
        "bytes": len(large),
        "left": 0,
    }
    saved = {row["title"]: tmp_path / "store" / row["files"][0]["path"] for row in second.rows("record")}
    assert {title: path.read_bytes() for title, path in saved.items()} == dict.fromkeys(
        paths[1:3] + paths[4:6], PDF
    ) | {"/large.pdf": large}
    assert {file for file in tmp_path.rglob("*.p*") if file.is_file()} == set(saved.values())
