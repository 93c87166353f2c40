"""Prints the databases and site searches that a crawl found, and words what it concluded of the other sites."""

from collections.abc import Collection, Iterator, Sequence

from smartcrawler.messages import counted
from smartcrawler.ranking.site import Site
from smartcrawler.store.views.report import Data
from smartcrawler.store.views.rows import one_for_each_database
from smartcrawler.terminal.screen import Screen

_MAX_SUMMARY_SITE_SEARCHES = 3

_MAX_NAMED_SITES = 3


def split_by_role(report: Data) -> tuple[list[Data], list[Data]]:
    """The deep sites that have a database, and those with only a site search."""
    deep = report["deep_sites"]
    return [site for site in deep if site["role"] == "database"], [site for site in deep if site["role"] != "database"]


def show_searchable(screen: Screen, report: Data, limit: int | None = None, new: Collection[str] = ()) -> None:
    """Print the tables of searchable sites. A `limit` makes a summary, with new sites first and one form for each."""
    databases, site_searches = split_by_role(report)
    others = [] if limit else report["other_searchable_sites"]
    tables = (
        ("Databases", sorted(databases, key=lambda site: site["site"] not in new), limit),
        ("General catalogues, of which only the topic is collected", report["general_catalogues"], limit),
        ("Sites that search only their own pages", site_searches, limit and _MAX_SUMMARY_SITE_SEARCHES),
        ("Searchable, but not on the topic", others, limit),
    )
    for title, sites, most in tables:
        forms = [(site, form) for site in sites[:most] for form in _shown_forms(site, only_best=bool(limit))]
        rows = [_row(site, form, is_new=site["site"] in new) for site, form in forms]
        header = ["Title", "Site", "Records" if any(row[2] for row in rows) else "", "Search"]
        screen.listing(title, header, rows, cuts_urls=bool(limit))
        if most and len(sites) > most:
            screen.line(f"  and {len(sites) - most:,} more, which the report command lists", style="dim")


def news(report: Data, before: Collection[str]) -> str:
    now = {site["site"] for site in split_by_role(report)[0]}
    new, gone = len(now.difference(before)), len(set(before) - now)
    told = f"New since the last run: {counted(new, 'database') if new else 'no database'}"
    return f"{told}; {counted(gone, 'earlier one is', 'earlier ones are')} no longer listed." if gone else f"{told}."


def _shown_forms(site: Data, *, only_best: bool) -> list[Data]:
    forms = sorted(one_for_each_database(site["forms"]), key=lambda form: (form["role"] != "database", -_size(form)[0]))
    return forms[:1] if only_best else forms


def _row(site: Data, form: Data, *, is_new: bool) -> tuple[str, str, str, str]:
    search = form["template"] or f"POST {form['action']} ({form['query_field'] or 'no text box'})"
    barred = " (barred by robots.txt)" if form["allowed"] is False else ""
    size = _size(form)[1] if form["role"] == site["role"] else "site search"
    if site["general"] and form["role"] == "database":
        size = "not asked yet" if form["matches"] is None else counted(form["matches"], "match", "matches")
    return "(new) " * is_new + (site["title"] or site["site"]), site["site"], size, search + barred


def _size(form: Data) -> tuple[int, str]:
    """Return the best known size of a form's database, as a number and in words."""
    records, total = form["records"] or 0, form["estimated_total"]
    if total:
        return total, f"{total:,}" if total == records else f"about {total:,}"
    if least := max(records, form["size"] or 0):
        return least, f"{least:,}+"
    return 0, "unknown" if form["role"] == "database" else ""


def verdicts_on(sites: Sequence[Site], keyword: str) -> Iterator[str]:
    rejected = [site for site in sites if site.pages and not site.is_relevant]
    seeds = [site for site in rejected if site.found_by == "seed"]
    yield from _naming(f"Seeds judged not to be about {keyword!r}", seeds)
    yield from _naming(
        f"Sites judged not to be about {keyword!r}", [site for site in rejected if site.found_by != "seed"]
    )
    yield from formless(sites)
    if any(not site.thorough for site in seeds):
        yield "The spider in_site explores its seeds whatever they are about."
    if waiting := sum(bool(site.entries) for site in sites if not site.pages and site.verdict is not False):
        yield f"Not yet visited: {counted(waiting, 'site')}."


def formless(sites: Sequence[Site]) -> Iterator[str]:
    explored = (site for site in sites if site.pages and (site.is_relevant or site.thorough))
    return _naming("No search form was found on", [site for site in explored if not site.role])


def _naming(verdict: str, sites: list[Site]) -> Iterator[str]:
    if sites:
        more = f" and {len(sites) - _MAX_NAMED_SITES:,} more" if len(sites) > _MAX_NAMED_SITES else ""
        yield f"{verdict}: {', '.join(site.name for site in sites[:_MAX_NAMED_SITES])}{more}."
