"""Which of a site's sources goes first, and which need not go on because another has given all that they have."""

import math
from collections import defaultdict
from collections.abc import Iterable

from smartcrawler.crawl.harvest import Harvest
from smartcrawler.harvest.platforms.registry import SOURCES

_WORTH_A_CHANGE = 3  # times as many records a request, for which a later route is taken; guessed


def waiting(harvests: Iterable[Harvest]) -> set[Harvest]:
    """The sources whose lists wait for a better route of their site, or for another of their database."""
    by_site = defaultdict(list)
    for harvest in harvests:
        if harvest.has_lists:
            by_site[harvest.site].append(harvest)
    return {harvest for own in by_site.values() if len(own) > 1 for harvest in _waiting_on_site(own)}


def is_covered(harvest: Harvest, members: Iterable[Harvest]) -> bool:
    """Whether an endpoint of its database has given every record, and nothing shows that this source has others."""
    size = harvest.index.size
    ended = (other.progress() for other in members if other.form.is_endpoint and not other.has_lists)
    if not any(route.stop_reason in ("complete", "exhausted") and route.listed >= size > 0 for route in ended):
        return False
    own = harvest.progress()
    return own.stated <= size and (own.has_shown_size or harvest.is_front)


def has_a_narrower(harvest: Harvest, harvests: Iterable[Harvest]) -> bool:
    """Whether an endpoint that can only list everything need not begin, since its site can be asked for the topic."""
    is_untouched = harvest.form.is_endpoint and not (harvest.form.query_field or harvest.last_sent or harvest.index.own)
    return (
        is_untouched
        and len(harvest.index.lead.members) == 1
        and any(
            other.site == harvest.site and other.form.query_field and other.form.role == "database"
            for other in harvests
        )
    )


def _waiting_on_site(harvests: list[Harvest]) -> Iterable[Harvest]:
    """A site's own pages, by whatever endpoint, do not hold up a database."""
    endpoints = sorted((each for each in harvests if each.form.is_endpoint), key=_usual_order)
    databases = [each for each in endpoints if each.form.role == "database"]
    route = _cheapest(databases or endpoints)
    for harvest in harvests:
        if harvest is route or (harvest.request and harvest.request.follows_on):
            continue
        is_beside = route is None or (not databases and harvest.form.role == "database")
        has_lead = any(other.index is harvest.index.lead for other in harvests if other is not harvest)
        # Two forms that read one list side by side would each fetch all of it.
        if has_lead or not is_beside:
            yield harvest


def _usual_order(harvest: Harvest) -> int:
    return list(SOURCES).index(harvest.form.protocol)


def _cheapest(routes: list[Harvest]) -> Harvest | None:
    sizes = {r: math.inf if r.request.is_record_page else r.request.page_size for r in routes if r.request}
    return next((route for route, size in sizes.items() if _WORTH_A_CHANGE * size >= max(sizes.values())), None)
