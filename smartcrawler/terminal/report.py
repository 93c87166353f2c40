"""A keyword's report and a crawl's summary, for reading."""

from collections.abc import Iterator, Sequence
from typing import Any

from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.plurals import counted
from smartcrawler.store.state.runs import Run
from smartcrawler.store.views.report import Data
from smartcrawler.surfacing.outcome import SOURCE_STOPS, size_in_words
from smartcrawler.terminal.screen import Screen

_SUMMARY_ROWS = 15
_RUNS = 20
_SOUGHT = {"surface": "no record", "refresh": "no page"}
_STOPS = {
    "finished": "nothing was left to do.",
    "max_requests": "the budget was spent. To go on, run it again with -a resume=true.",
    "handed_over": "the rest is left to in_site workers.",
    "shutdown": "it was interrupted. The same command goes on from here.",
    **{
        f"closespider_{limit}": f"CLOSESPIDER_{limit.upper()} was reached. The same command goes on from here."
        for limit in ("itemcount", "pagecount", "errorcount", "timeout", "pagecount_no_item", "timeout_no_item")
    },
    "waiting": "all that is left has asked for a long pause. The same command goes on from here.",
}


def show_report(screen: Screen, report: Data) -> None:
    screen.line(f"{report['keyword']}: {_totals(report)}", style="bold")
    _show_findings(screen, report, None)
    screen.table(
        "Documents", ["Type", "Title", "URL"], [(d["file_type"], d["title"], d["url"]) for d in report["documents"]]
    )
    counts = [(p["links_total"], p["links_distinct"], p["links_repeated"], p["url"]) for p in report["centre_pages"]]
    screen.table("Links on centre pages", ["Total", "Distinct", "Repeated", "Page"], counts)
    runs = [(r["started_at"][:16].replace("T", " "), r["spider"], r["requests"], _outcome(r)) for r in report["runs"]]
    screen.table("Runs", ["Started (UTC)", "Spider", "Requests", "Outcome"], runs[:_RUNS])


def show_topics(screen: Screen, topics: list[Data]) -> None:
    rows = [(t["keyword"], t["sites"], t["relevant_sites"], t["pages"], t["records"]) for t in topics]
    screen.table("Topics", ["Keyword", "Sites", "Relevant", "Pages", "Records"], rows)
    if not rows:
        screen.line("Nothing has been crawled yet.")


def show_summary(screen: Screen, report: Data, run: Run, why_nothing: list[str], faults: list[str]) -> None:
    sources = [_as_of(run, source) for source in report["sources"] if source["run"] == run.id]
    if run.role == "surface":
        _show_sources(screen, sources, _SUMMARY_ROWS)
        if run.arguments["seeds"]:
            _show_unread_sites(screen, report, _SUMMARY_ROWS)
    else:
        _show_findings(screen, report | {"sources": sources}, _SUMMARY_ROWS)
    for heading, lines in (
        ("Why this run found " + _SOUGHT.get(run.role, "no deep site"), why_nothing),
        ("Errors of the crawler's own", faults),
    ):
        if lines:
            screen.heading(heading)
        for line in lines:
            screen.line(f"  {line}")
    screen.line()
    screen.line(f"Stored for {report['keyword']}: {_totals(report)}", style="bold")
    why = _STOPS.get(run.outcome or "", f"of {run.outcome}.")
    if run.role == "surface":
        why = why.replace(" with -a resume=true", "")
    screen.line(f"Stopped after {counted(run.requests, 'request')} because {why}")


def _as_of(run: Run, source: Data) -> Data:
    """A run that asked a question is told how that went, and not how the whole harvest stands."""
    question = source["question"]
    is_own = question and question["run"] == run.id
    return source | question | {"estimated_total": None} if is_own else source


def _show_findings(screen: Screen, report: Data, limit: int | None) -> None:
    for title, key in (("Deep sites", "deep_sites"), ("Searchable, but not on the topic", "other_searchable_sites")):
        shown = report[key][:limit]
        if key == "other_searchable_sites" and limit:
            shown = [site for site in shown if site["found_by"] == "seed"]
        screen.table(title, ["Site", "Role", "Search"], [row for site in shown for row in _form_rows(site)])
        if shown and len(report[key]) > len(shown):
            screen.line(f"  and {len(report[key]) - len(shown)} more, which the report command lists", style="dim")
    _show_sources(screen, report["sources"], limit)
    top = [(f"{p['score']:.2f}", p["similarity_count"], p["title"][:50], p["url"]) for p in report["top_pages"]]
    screen.table("Top pages", ["Score", "Count", "Title", "URL"], top)
    _show_unread_sites(screen, report, limit)


def _show_unread_sites(screen: Screen, report: Data, limit: int | None) -> None:
    screen.table(
        "Seeds that gave no page", ["Seed", "Why"], [(s["url"], s["detail"]) for s in report["unread_seeds"][:limit]]
    )
    barriers = [(site["url"], BARRIERS[site["barrier"]]) for site in report["barriers"][:limit]]
    screen.table("Left for a person to open", ["Site", "Why"], barriers)


def _form_rows(site: Data) -> Iterator[Sequence[Any]]:
    for number, form in enumerate(site["forms"]):
        search = form["template"] or f"POST {form['action']} ({form['query_field'] or 'no text box'})"
        barred = " (barred by robots.txt)" if form["allowed"] is False else ""
        yield "" if number else site["site"], form["role"].replace("_", " "), search + barred


def _show_sources(screen: Screen, sources: list[Data], limit: int | None) -> None:
    """The forms of one database stand together, under the one that has its records."""
    ids = {source["id"] for source in sources}
    databases = [source for source in sources if source["same_as"] not in ids]
    if databases:
        screen.heading("Sources")
    for source in sorted(databases, key=lambda source: -source["records"])[:limit]:
        size = size_in_words(source["records"], source["estimated_total"], source["stop_reason"])
        shape = "" if not source["records"] else ", structured" if source["structured"] else ", not structured"
        why = SOURCE_STOPS[source["stop_reason"]] + (f" ({source['detail']})" if source["detail"] else "")
        screen.line(f"  {_address_of(source)}")
        for other in (other for other in sources if other["same_as"] == source["id"]):
            screen.line(f"  {_address_of(other)} (the same database)")
        screen.line(f"    {size} ({counted(source['queries'], 'query', 'queries')}{shape})")
        screen.line(f"    {why}")
        if source["unread"]:
            unread = counted(source["unread"], "record's own page was", "records' own pages were")
            screen.line(f"    {unread} not read ({source['unread_detail']}); a later run tries again")
        if source["dropped"]:
            screen.line(
                f"    {counted(source['dropped'], 'more record was', 'more records were')} dropped by a pipeline"
            )
        for url in source["exports"]:
            screen.line(f"    offers an export: {url}")
    if limit and len(databases) > limit:
        screen.line(f"  and {len(databases) - limit} more, which the report command lists", style="dim")


def _address_of(source: Data) -> str:
    protocol = "" if source["protocol"] == "html" else f" by {source['protocol']}"
    return f"{source['action']}{protocol}"


def _totals(report: Data) -> str:
    totals = report["totals"]
    parts = [
        f"{counted(len(report['deep_sites']), 'deep site')} among {counted(totals['sites'], 'site')}",
        counted(totals["pages"], "page"),
    ]
    return ", ".join([*parts, counted(totals["records"], "record")] if totals["records"] else parts)


def _outcome(run: Data) -> str:
    told = ": ".join(filter(None, (run["outcome"], run["detail"])))
    return f"{told} (job {run['job']})" if run["job"] else told
