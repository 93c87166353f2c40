"""Files that the user already has: an export's target, and a list of verdicts."""

import json
import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stored import Stored


@pytest.fixture
def library(shelf):
    stored = Stored(shelf.database)
    stored.databases(["a.test", "b.test"])
    stored.records("a.test", [{"title": f"Heron {n}"} for n in range(2000)])
    return shelf.library


def test_an_export_keeps_its_files_mode_and_a_link_to_it(library, tmp_path):
    (private := tmp_path / "private.json").touch(0o600)
    (link := tmp_path / "link.json").symlink_to(private)

    library.export("bird", link, kinds="record")

    assert (link.is_symlink(), stat.S_IMODE(private.stat().st_mode)) == (True, 0o600)
    assert len(json.loads(private.read_text())) == 2000


def test_exports_at_once_each_write_a_whole_file(library, tmp_path):
    (folder := tmp_path / "out").mkdir()

    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda kinds: library.export("bird", folder / "a.json", kinds=kinds), ["record", "site"] * 2))  # fmt: skip

    assert len(json.loads((folder / "a.json").read_text())) in counts
    assert [file.name for file in folder.iterdir()] == ["a.json"]


@pytest.mark.parametrize("is_report", [True, False], ids=["a report", "a list of the user's own"])
def test_an_old_file_leaves_a_newer_verdict_and_names_it(library, tmp_path, is_report):
    file = tmp_path / "verdicts.json"
    library.vet("bird", accept="b.test")
    rows = library.databases("bird") if is_report else [{"site": "a.test"}, {"site": "b.test"}]
    time.sleep(0.02)  # a file's time is coarser than a verdict's
    file.write_text(json.dumps([row | {"verdict": "yes", "note": "old"} for row in rows]))
    time.sleep(0.02)
    library.vet("bird", reject="a.test", note="new")
    if is_report:
        os.utime(file)  # it is edited later

    told = library.vet("bird", file=file)

    assert sorted((row["site"], row["verdict"], row["note"], row["is_outdated"]) for row in told) == [
        ("a.test", "rejected", "new", True),
        ("b.test", "accepted", "old", False),
    ]
