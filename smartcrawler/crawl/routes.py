"""Which of a site's sources goes first, and which need not go on because another has given all that they have."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from smartcrawler.crawl.endpoint_finder import Need
from smartcrawler.crawl.harvest import Harvest
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.harvest.platforms.bundled.sitemap import Sitemap
from smartcrawler.harvest.records.fields import RICH
from smartcrawler.harvest.stopping import ACCESS_BARRIERS, HAS_EVERYTHING

_WORTH_A_CHANGE = 3  # times as many records a request, for which a later route is taken; guessed


def waiting(harvests: Collection[Harvest]) -> set[Harvest]:
    """Return the sources whose lists wait for a better route of their site, or for another of their database."""
    put_off = {each for each in harvests if each.only_topic and any(x.has_lists for x in _narrower(each, harvests))}
    by_site = defaultdict(list)
    for harvest in harvests:
        if harvest.has_lists and harvest not in put_off:
            by_site[harvest.site].append(harvest)
    return put_off.union(harvest for own in by_site.values() if len(own) > 1 for harvest in _waiting_on_site(own))


def needs(harvests: Iterable[Harvest]) -> dict[str, Need]:
    """Return what each site that has a database still lacks. A barrier is not got round by another route."""
    found: dict[str, Need] = {}
    for harvest in harvests:
        if harvest.form.role != "database":
            continue
        reason = harvest.own_reason
        if reason == "unfinished":
            need = Need.NOTHING if isinstance(harvest.form, Endpoint) else Need.ENDPOINT
        else:
            # An empty data.json is a site's own word. The API of a hub without datasets would list everyone's.
            may_be_empty = harvest.is_narrow or harvest.form.protocol == "dcat"
            is_answered = reason in HAS_EVERYTHING or (may_be_empty and reason == "no_results")
            need = Need.NOTHING if is_answered or reason in (*ACCESS_BARRIERS, "throttled") else Need.ANY_ROUTE
        found[harvest.site] = min(need, found.get(harvest.site, need))
    return found


def is_same_catalogue(one: Harvest, other: Harvest) -> bool:
    """Whether two sources are routes to one collection, as is known before either has given a record."""
    if (
        one.site != other.site
        or one.form.role != other.form.role
        or any(x.source.platform.holds_rows for x in (one, other))
    ):
        return False
    is_known = one.form.url == other.form.url and one.form.platform == other.form.platform != ""
    return is_known or any(_only_stands_in(each) for each in (one, other))


def has_richer_route(harvest: Harvest, harvests: Iterable[Harvest], own: int) -> bool:
    """Whether a poor endpoint should wait for one of another protocol, which is richer, untried or ranked before it."""
    others = (x for x in harvests if x.site == harvest.site and x.has_lists and isinstance(x.form, Endpoint))
    rivals = (x for x in others if x.form.protocol != harvest.form.protocol and x.form.role == harvest.form.role)
    return own < RICH and any((_richness(rival), -_rank(rival)) > (own, -_rank(harvest)) for rival in rivals)


def is_covered(harvest: Harvest, members: Iterable[Harvest]) -> bool:
    """Whether an endpoint of its database has given every record, and nothing shows that this source has others."""
    size = harvest.index.size
    ended = (other for other in members if isinstance(other.form, Endpoint) and not other.has_lists)
    whole = [other for other in ended if other.own_reason in HAS_EVERYTHING and other.progress().listed >= size > 0]
    if not whole:
        return False
    # A platform's own API searches what its form does. On a slow site, its other routes are trusted to as well.
    software = harvest.form.platform
    is_own_api = not isinstance(harvest.form, Endpoint) and any(x.form.protocol == software for x in whole)
    is_trusted = is_own_api or (harvest.is_slow and any(x.form.platform == software != "" for x in whole))
    own = harvest.progress()
    if own.stated > size or harvest.is_covered_by_api:
        return own.stated <= size
    return (own.has_shown_size or is_trusted) and not harvest.own_unlisted()


def is_topic_answered(harvest: Harvest, harvests: Iterable[Harvest]) -> bool:
    """Whether an endpoint that can only list everything need not begin, since its site has answered for the topic."""
    ended = (other.progress() for other in _narrower(harvest, harvests) if not other.has_lists)
    return any(route.stop_reason in (*HAS_EVERYTHING, "no_results") for route in ended)


def _only_stands_in(harvest: Harvest) -> bool:
    """Whether it is a sitemap or a closed endpoint that belongs to no database yet. Either is no reason for a row."""
    if not isinstance(harvest.form, Endpoint) or len(harvest.index.lead.members) > 1:
        return False
    return harvest.is_closed or isinstance(harvest.source.platform, Sitemap)


def _narrower(harvest: Harvest, harvests: Iterable[Harvest]) -> list[Harvest]:
    """Return the databases of its site that take words, if it is an endpoint that takes none and has not begun."""
    if not isinstance(harvest.form, Endpoint) or harvest.form.query_field:
        return []
    if harvest.last_sent or harvest.index.own:
        return []
    return [x for x in harvests if x.site == harvest.site and x.form.query_field and x.form.role == "database"]


def _waiting_on_site(harvests: list[Harvest]) -> Iterable[Harvest]:
    """Yield the sources that wait for the site's richest and cheapest endpoint.

    One for the site's own pages holds up no database.
    """
    endpoints = [each for each in harvests if isinstance(each.form, Endpoint)]
    endpoints.sort(key=_rank)
    databases = [each for each in endpoints if each.form.role == "database"]
    richest = max(map(_richness, databases or endpoints), default=0)
    route = _cheapest([each for each in databases or endpoints if _richness(each) == richest])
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


def _richness(harvest: Harvest) -> int:
    """An endpoint that has yet to list records is expected to have rich ones."""
    return RICH if harvest.source.richness is None else harvest.source.richness


def _rank(harvest: Harvest) -> int:
    return harvest.source.platform.rank
