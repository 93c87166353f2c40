"""A keyword's report and a crawl's summary, for reading."""

from collections.abc import Collection

from smartcrawler.harvest.listing import USUAL_API_PAGE
from smartcrawler.harvest.platforms.registry import platforms
from smartcrawler.harvest.stopping import size_in_words
from smartcrawler.messages import counted, in_bytes
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.store.state.runs import Run
from smartcrawler.store.views.report import Data
from smartcrawler.store.views.rows import one_for_each_database
from smartcrawler.terminal.findings import news, show_searchable, split_by_role
from smartcrawler.terminal.screen import Screen

_MAX_SUMMARY_ROWS = 15
_MAX_RUNS = 20
_NOTHING_FOUND_BY_ROLE = {"surface": "no record", "refresh": "no page"}
_STOP_EXPLANATIONS = {
    "finished": "nothing was left to do.",
    "max_requests": "the budget was spent. To go on, run it again with -a resume=true.",
    "nothing_read": "nothing could be read.",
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
    for name, value in report["description"].items():
        if value:
            screen.line(f"  {name}: {value if isinstance(value, str) else ', '.join(value)}")
    _show_terms(screen, report)
    _show_findings(screen, report, None)
    verdicts = [(site["site"], site["verdict"], site["note"] or "") for site in report["verdicts"]]
    screen.table("Your verdicts", ["Site", "Verdict", "Note"], verdicts)
    screen.table(
        "Documents", ["Type", "Title", "URL"], [(d["file_type"], d["title"], d["url"]) for d in report["documents"]]
    )
    counts = [(p["links_total"], p["links_distinct"], p["links_repeated"], p["url"]) for p in report["centre_pages"]]
    screen.table("Links on the starting pages", ["Total", "Distinct", "Repeated", "Page"], counts)
    runs = [(r["started_at"][:16].replace("T", " "), r["spider"], r["requests"], _outcome(r)) for r in report["runs"]]
    screen.table("Runs", ["Started (UTC)", "Spider", "Requests", "Outcome"], runs[:_MAX_RUNS])


def show_topics(screen: Screen, topics: list[Data]) -> None:
    rows = [(t["keyword"], t["sites"], t["relevant_sites"], t["pages"], t["records"]) for t in topics]
    screen.table("Topics", ["Keyword", "Sites", "Relevant", "Pages", "Records"], rows)
    if not rows:
        screen.line("Nothing has been crawled yet.")


def show_summary(
    screen: Screen, report: Data, run: Run, why_nothing: list[str], problems: list[str], before: set[str] | None
) -> None:
    """Print a run's summary. `before` has the sites that had a database when it began, or None for a first run."""
    sources = [_as_of(run, source) for source in report["sources"] if source["run"] == run.id]
    if run.role == "surface":
        _show_sources(screen, sources, _MAX_SUMMARY_ROWS)
        if run.arguments["seeds"]:
            _show_unread_sites(screen, report, _MAX_SUMMARY_ROWS)
    else:
        new = set() if before is None else {site["site"] for site in split_by_role(report)[0]} - before
        _show_findings(screen, report | {"sources": sources}, _MAX_SUMMARY_ROWS, new)
        if run.role == "locate":
            _show_terms(screen, report)
    for heading, lines in (
        ("Why this run found " + _NOTHING_FOUND_BY_ROLE.get(run.role, "no database"), why_nothing),
        ("Problems", problems),
    ):
        if lines:
            screen.heading(heading)
        for line in lines:
            screen.line(f"  {line}")
    screen.line()
    screen.line(f"Stored for {report['keyword']}: {_totals(report)}", style="bold")
    if before is not None and run.role != "surface":
        screen.line(news(report, before))
    _show_ending(screen, run)


def show_download(screen: Screen, files: dict[str, int], run: Run, problems: list[str]) -> None:
    if problems:
        screen.heading("Problems")
    for line in problems:
        screen.line(f"  {line}")
    others = {"earlier": "saved earlier", "failed": "not saved", "other_type": "of other types", "left": "left to do"}
    counts = [f"{files[name]:,} {said}" for name, said in others.items() if files[name]]
    screen.line()
    screen.line(
        "; ".join([f"Saved {counted(files['saved'], 'file')}, {in_bytes(files['bytes'])}", *counts]), style="bold"
    )
    _show_ending(screen, run)


def _show_terms(screen: Screen, report: Data) -> None:
    if found := {name: terms for name, terms in report["terms"].items() if terms}:
        screen.heading("Other terms for the topic. To leave one out, crawl with -a strike=TERM")
    for name, terms in found.items():
        screen.line(f"  {name}: {', '.join(terms)}")


def _show_ending(screen: Screen, run: Run) -> None:
    why = _STOP_EXPLANATIONS.get(run.outcome or "", f"of {run.outcome}.")
    if run.role in ("surface", "download"):
        why = why.replace(" with -a resume=true", "")
    screen.line(f"Stopped after {counted(run.requests, 'request')} because {why}")


def _as_of(run: Run, source: Data) -> Data:
    """Return a source as this run saw it: if the run asked a question, with that outcome and not the harvest's."""
    question = source["question"]
    is_own = question and question["run"] == run.id
    return source | question | {"estimated_total": None} if is_own else source


def _show_findings(screen: Screen, report: Data, limit: int | None, new: Collection[str] = ()) -> None:
    show_searchable(screen, report, limit, new)
    _show_sources(screen, report["sources"], limit)
    top = [(f"{p['score']:.2f}", p["similarity_count"], p["title"], p["url"]) for p in report["top_pages"]]
    screen.listing("Top pages", ["Score", "Count", "Title", "URL"], top, cuts_urls=bool(limit))
    _show_unread_sites(screen, report, limit)


def _show_unread_sites(screen: Screen, report: Data, limit: int | None) -> None:
    screen.table(
        "Seeds that gave no page", ["Seed", "Why"], [(s["url"], s["detail"]) for s in report["unread_seeds"][:limit]]
    )
    barriers = [(site["url"], BARRIERS[site["barrier"]]) for site in report["barriers"][:limit]]
    screen.table("Left for a person to open", ["Site", "Why"], barriers)


def _show_sources(screen: Screen, sources: list[Data], limit: int | None) -> None:
    """Print each database's harvest. Its other forms are listed under the one that has its records."""
    ids = {source["id"] for source in sources}
    databases = [source for source in sources if source["same_as"] not in ids]
    if databases:
        screen.heading("Collected")
    for source in sorted(databases, key=lambda source: -source["records"])[:limit]:
        size = size_in_words(source["records"], source["estimated_total"], source["stop_reason"], source["only_topic"])
        shape = "" if not source["records"] else ", structured" if source["structured"] else ", not structured"
        screen.line(f"  {_address_of(source)}")
        others = [other for other in sources if other["same_as"] == source["id"]]
        for other in others:
            if other["allowed"] is not False:
                screen.line(f"  {_address_of(other)} (the same database)")
        screen.line(f"    {size} ({counted(source['queries'], 'query', 'queries')}{shape})")
        for line in filter(None, (source["stop_detail"], source.get("asked"))):
            screen.line(f"    {line}")
        for other in others:
            if other["allowed"] is False:
                screen.line(f"    robots.txt closes {_address_of(other)}{_cost_of_closing(other, source)}")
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


def _cost_of_closing(closed: Data, source: Data) -> str:
    size = max(source["estimated_total"] or 0, source["records"])
    if not size or closed["protocol"] == "html":
        return ""
    per_request = next(iter(platforms()[closed["protocol"]].page_sizes), USUAL_API_PAGE)
    return f", which would give all {size:,} in about {counted(-(-size // per_request), 'request')}"


def _address_of(source: Data) -> str:
    protocol = "" if source["protocol"] == "html" else f" by {source['protocol']}"
    is_table = source["table"] and platforms()[source["protocol"]].holds_rows
    return f"{source['action']}{protocol}" + f", {source['table']}" * bool(is_table)


def _totals(report: Data) -> str:
    totals = report["totals"]
    with_database, others = split_by_role(report)
    forms = (form for site in with_database for form in one_for_each_database(site["forms"]))
    databases, site_searches = sum(form["role"] == "database" for form in forms), len(others)
    apart = f" and {counted(site_searches, 'site search', 'site searches')}" if site_searches else ""
    parts = [
        f"{counted(databases, 'database')}{apart} among {counted(totals['sites'], 'site')}",
        counted(totals["pages"], "page"),
    ]
    return ", ".join([*parts, counted(totals["records"], "record")] if totals["records"] else parts)


def _outcome(run: Data) -> str:
    told = ": ".join(filter(None, (run["outcome"], run["detail"])))
    return f"{told} (job {run['job']})" if run["job"] else told
