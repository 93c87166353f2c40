"""Search results, for reading."""

from typing import Any

from smartcrawler.harvest.stopping import answer_in_words
from smartcrawler.messages import counted
from smartcrawler.terminal.screen import Screen

Data = dict[str, Any]


def show_stored(screen: Screen, found: Data, crawl_command: str) -> None:
    counts = {name: f"{count:,}{'+' if name in found['at_least'] else ''}" for name, count in found["counts"].items()}
    if found["suggestion"]:
        screen.line(f"Nothing stored has these words. Search for {found['suggestion']!r} instead.")
    _entries(screen, f"Records ({counts['records']})", found["records"])
    if found["page"] == 1:
        offers = [(offer["title"] or offer["site"], offer["url"]) for offer in found["databases"]]
        screen.table("Databases", ["Title", "Search"], offers)
        _entries(screen, f"Top pages of the crawl for {found['keyword']!r}", found["top_pages"])
    _entries(screen, f"Matching pages ({counts['pages']})", found["pages"])
    if found["next_page"]:
        screen.line()
        screen.line(f"For the next results, add --page {found['next_page']}")
    if found["keyword"] is None and not found["suggestion"]:
        lead = "There is no crawl for this term itself." if any(found["counts"].values()) else "Nothing stored matches."
        screen.line()
        screen.line(f"{lead} To find its databases: {crawl_command}")


def show_web(screen: Screen, found: Data) -> None:
    _entries(screen, "From the web", found["web"])
    if found["web_elsewhere"]:
        screen.line(f"--site leaves out {counted(found['web_elsewhere'], 'result')} from the web.", "dim")
    for name, status in found["providers"].items():
        if status != "answered":
            screen.line(f"{name}: {'no answer in time' if status == 'pending' else status}", "dim")


def show_live(screen: Screen, found: Data) -> None:
    _entries(screen, "Live from the databases", found["results"])
    if found["total"] > len(found["results"]):
        screen.line(f"     and {found['total'] - len(found['results']):,} more; raise --limit to see them", "dim")
    rows = [
        (
            s["title"],
            s["site"],
            answer_in_words(s["records"], s["total"], s["has_more"]) if s["status"] == "answered" else s["status"],
        )
        for s in found["sources"]
    ]
    screen.table("Asked", ["Database", "Site", "Answer"], rows)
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
