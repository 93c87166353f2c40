"""Search results, for reading."""

from typing import Any

from smartcrawler.plurals import counted
from smartcrawler.terminal.screen import Screen

Data = dict[str, Any]


def show_stored(screen: Screen, found: Data, crawl_command: str) -> None:
    _entries(screen, f"Top pages of the crawl for {found['keyword']!r}", found["top_pages"])
    screen.table("Databases", ["Site", "Search"], [(offer["site"], offer["url"]) for offer in found["databases"]])
    _entries(screen, "Hidden records", found["records"])
    _entries(screen, "Matching pages", found["pages"])
    if found["keyword"] is None:
        lead = (
            "There is no crawl for this term itself."
            if found["pages"] or found["records"]
            else "Nothing stored matches."
        )
        screen.line()
        screen.line(f"{lead} To find its databases: {crawl_command}")


def show_web(screen: Screen, found: Data) -> None:
    _entries(screen, "From the web", found["web"])
    for name, status in found["providers"].items():
        if status != "answered":
            screen.line(f"{name}: {'no answer in time' if status == 'pending' else status}", "dim")


def show_live(screen: Screen, found: Data) -> None:
    _entries(screen, "Live from the databases", found["results"])
    rows = [
        (s["site"], counted(s["records"], "record") if s["status"] == "answered" else s["status"])
        for s in found["sources"]
    ]
    screen.table("Asked", ["Site", "Answer"], rows)
    if not rows:
        screen.line("There is no database to ask.")


def _entries(screen: Screen, title: str, entries: list[Data]) -> None:
    if entries:
        screen.heading(title)
    for number, entry in enumerate(entries, 1):
        notes = [f"score {entry['score']:.2f}, count {entry['similarity_count']}"] if "score" in entry else []
        notes += [*entry.get("providers", ()), *(f"also at {copy['site']}" for copy in entry.get("also_at", ()))]
        screen.line(f"{number:3}. {entry['title'] or entry['url']}" + (f"  ({', '.join(notes)})" if notes else ""))
        screen.line(f"     {entry['url']}", "cyan")
        if entry["snippet"]:
            screen.line(f"     {entry['snippet'][:160]}", "dim")
