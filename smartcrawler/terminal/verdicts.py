"""What became of the sites of a run that found no deep site, in sentences."""

from collections.abc import Iterator, Sequence

from smartcrawler.plurals import counted
from smartcrawler.ranking.site import Site

_NAMED = 3


def verdicts_on(sites: Sequence[Site], keyword: str) -> Iterator[str]:
    read = [site for site in sites if site.pages]
    rejected = [site for site in read if not site.is_relevant]
    groups = {
        f"Seeds judged not to be about {keyword!r}": [site for site in rejected if site.found_by == "seed"],
        f"Sites judged not to be about {keyword!r}": [site for site in rejected if site.found_by != "seed"],
        "No search form was found on": [site for site in read if not site.role and (site.is_relevant or site.thorough)],
    }
    for verdict, group in groups.items():
        if group:
            more = f" and {len(group) - _NAMED:,} more" if len(group) > _NAMED else ""
            yield f"{verdict}: {', '.join(site.name for site in group[:_NAMED])}{more}."
    if any(site.found_by == "seed" and not site.thorough for site in rejected):
        yield "The spider in_site explores its seeds whatever they are about."
    if waiting := sum(bool(site.entries) for site in sites if not site.pages):
        yield f"Not yet visited: {counted(waiting, 'site')}."
