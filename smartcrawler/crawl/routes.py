"""Which of a site's sources goes first, and which need not go on because another has given all that they have."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from smartcrawler.crawl.harvest import Harvest
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.harvest.platforms.registry import platforms
from smartcrawler.harvest.stopping import HAS_EVERYTHING

_WORTH_A_CHANGE = 3  # times as many records a request, for which a later route is taken; guessed


def waiting(harvests: Collection[Harvest], *, only_topic: bool) -> set[Harvest]:
    """Return the sources whose lists wait for a better route of their site, or for another of their database."""
    put_off = {each for each in harvests if only_topic and any(x.has_lists for x in _narrower(each, harvests))}
    by_site = defaultdict(list)
    for harvest in harvests:
        if harvest.has_lists and harvest not in put_off:
            by_site[harvest.site].append(harvest)
    return put_off.union(harvest for own in by_site.values() if len(own) > 1 for harvest in _waiting_on_site(own))


def is_covered(harvest: Harvest, members: Iterable[Harvest]) -> bool:
    """Whether an endpoint of its database has given every record, and nothing shows that this source has others."""
    size = harvest.index.size
    ended = (other.progress() for other in members if isinstance(other.form, Endpoint) and not other.has_lists)
    if not any(route.stop_reason in HAS_EVERYTHING and route.listed >= size > 0 for route in ended):
        return False
    own = harvest.progress()
    return own.stated <= size and (own.has_shown_size or harvest.is_covered_by_api)


def is_topic_answered(harvest: Harvest, harvests: Iterable[Harvest]) -> bool:
    """Whether an endpoint that can only list everything need not begin, since its site has answered for the topic."""
    ended = (other.progress() for other in _narrower(harvest, harvests) if not other.has_lists)
    return any(route.stop_reason in (*HAS_EVERYTHING, "no_results") for route in ended)


def _narrower(harvest: Harvest, harvests: Iterable[Harvest]) -> list[Harvest]:
    """Return the databases of its site that take words, if it is an endpoint that takes none and has not begun."""
    if not isinstance(harvest.form, Endpoint) or harvest.form.query_field:
        return []
    if harvest.last_sent or harvest.index.own or len(harvest.index.lead.members) > 1:
        return []
    return [x for x in harvests if x.site == harvest.site and x.form.query_field and x.form.role == "database"]


def _waiting_on_site(harvests: list[Harvest]) -> Iterable[Harvest]:
    """Yield the sources that wait for the site's cheapest endpoint. One for its own pages holds up no database."""
    endpoints = [each for each in harvests if isinstance(each.form, Endpoint)]
    endpoints.sort(key=lambda each: platforms()[each.form.protocol].rank)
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


def _cheapest(routes: list[Harvest]) -> Harvest | None:
    sizes = {r: math.inf if r.request.is_record_page else r.request.page_size for r in routes if r.request}
    return next((route for route, size in sizes.items() if _WORTH_A_CHANGE * size >= max(sizes.values())), None)
