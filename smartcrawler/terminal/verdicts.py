"""What became of the sites of a run that found nothing, in sentences."""

from collections.abc import Iterator, Sequence

from smartcrawler.plurals import counted
from smartcrawler.ranking.site import Site

_NAMED = 3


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
        more = f" and {len(sites) - _NAMED:,} more" if len(sites) > _NAMED else ""
        yield f"{verdict}: {', '.join(site.name for site in sites[:_NAMED])}{more}."
