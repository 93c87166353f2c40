"""How well the next page is found, on Autopager's labelled pages (Mikhail Korobov and contributors, MIT)."""

import argparse
import json
import lzma

from benchmarks.shared import SHARED
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from tests.support.reading import next_request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the pages that were misread")
    show_errors = parser.parse_args().errors
    right = answered = labelled = unlabelled_pages = 0
    with lzma.open(SHARED / "forms/pagination.jsonl.xz", "rt") as file:
        for row in map(json.loads, file):
            page = Page(
                locate(row["url"]), row["html"].encode(errors="replace"), {"content-type": "text/html; charset=utf-8"}
            )
            following = next_request(page, 0)  # the labels do not say which page of its list it is
            found = locate(following.url).key if following else None
            wanted = {locate(url).key for url in row["next"]}
            labelled += bool(wanted)
            answered += bool(found)
            right += found in wanted
            unlabelled_pages += not wanted and found in {locate(url).key for url in row["pages"]}
            if show_errors and found not in (wanted or {None}):
                print(row["url"], "found", found, "wanted", *wanted)
    score = 2 * right / (answered + labelled)
    print(f"{right} right of {answered} answers and {labelled} labelled pages: F1 {score:.3f}")
    print(f"{unlabelled_pages} of the wrong answers are numbered pages where no link is labelled as next")


if __name__ == "__main__":
    main()
