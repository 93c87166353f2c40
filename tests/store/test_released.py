"""A database written by each release opens whole, and its unfinished crawls go on."""

import json
import lzma

import pytest

from tests.store.released.write import SAMPLES, WEB, use_web


@pytest.fixture(params=sorted(file.name.partition(".")[0] for file in SAMPLES.glob("*.db.xz")))
def rows_at_release(request, project):
    """Gives the project a release's database, and returns what that release exported from it."""
    (project.folder / "crawl.db").write_bytes(lzma.decompress((SAMPLES / f"{request.param}.db.xz").read_bytes()))
    return json.loads(lzma.decompress((SAMPLES / f"{request.param}.json.xz").read_bytes()))


def test_it_exports_the_same_rows(project, rows_at_release):
    rows = project.run("export", "bird", "--json").json

    assert {row["kind"] for row in rows_at_release} == {"site", "page", "form", "record"}
    assert [
        {name: row[name] for name in old} for old, row in zip(rows_at_release, rows, strict=True)
    ] == rows_at_release


def test_its_crawls_resume_and_repeat_nothing(project, serve, rows_at_release):
    use_web(project, proxy := serve(WEB))
    fetched = {row["url"] for row in rows_at_release if row["kind"] == "page" or row.get("data")}

    located = project.crawl("site_locator")
    assert "Resuming site_locator" in located.err
    assert len([url for url in located.urls("page") if "library.test" in url]) == 41
    assert fetched.isdisjoint(visit.target for visit in proxy.log)

    surfaced = project.crawl("surface", seeds="http://museum.test/", details="true")
    assert sorted(row["data"]["Ring"] for row in surfaced.rows("record")) == sorted(f"R{n}" for n in range(35))
    asked = {visit.target for visit in proxy.log}
    assert "http://museum.test/search?q=bird" not in asked
    assert not {url for url in fetched if "/record/" in url} & asked
