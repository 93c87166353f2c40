"""Asking the user about sites, and telling what has been stored."""

from collections.abc import Iterator
from typing import Any

from smartcrawler.options.inputs import Vetting, as_verdict
from smartcrawler.pages.urls import locate
from smartcrawler.terminal.screen import Screen

_PROMPT = "On the topic? [y]es, [n]o, [s]kip, [q]uit; a note may follow: "
_ROLES = {"database": "a database", "site_search": "only a site search", None: "no search form so far"}


def ask_about(screen: Screen, doubtful: list[dict[str, Any]]) -> Iterator[Vetting]:
    """Ask about each site and yield the answers as they come, until the user quits or the input ends."""
    for number, site in enumerate(doubtful, 1):
        screen.heading(f"{number} of {len(doubtful)}: {site['title'] or site['site']}")
        screen.line(f"  {site['url']}")
        screen.line(f"  score {site['score']:.2f}, with {_ROLES[site['role']]}")
        for reason in site["reasons"]:
            screen.line(f"  {reason}", "dim")
        word, note = _answer()
        if word in ("q", "quit"):
            return
        if as_verdict(word) or note:
            yield Vetting(locate(site["url"]), as_verdict(word), note or None)


def show_stored(screen: Screen, stored: list[dict[str, Any]]) -> None:
    for site in stored:
        note = f" ({site['note']})" if site["note"] else ""
        unknown = "" if site["known"] else "; no crawl has met this site yet"
        was = f"; it was {site['was']}" if site["was"] not in (None, site["verdict"]) else ""
        left = "; left so, as that is newer than the file" if site["is_outdated"] else ""
        screen.line(f"{site['site']}: {site['verdict'] or 'no verdict'}{note}{was}{unknown}{left}")


def _answer() -> tuple[str, str]:
    while True:
        try:
            word, _, note = input(_PROMPT).strip().partition(" ")
        except (EOFError, KeyboardInterrupt):
            print()
            return "quit", ""
        word = word.lower().rstrip(",:;")
        if as_verdict(word) or word in ("", "s", "skip", "q", "quit"):
            return word, note.strip()
        print("Please begin with y, n, s or q.")
