"""The task of collecting the records behind forms and endpoints."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from operator import itemgetter

from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl import routes
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.endpoint_finder import EndpointFinder, Need
from smartcrawler.crawl.harvest import Harvest
from smartcrawler.crawl.provider_client import ProviderClient
from smartcrawler.crawl.record_keeper import SiteRecords
from smartcrawler.crawl.task import Choice, SourceOutcome, Task
from smartcrawler.errors import Stop
from smartcrawler.forms.endpoint import Endpoint, objection_to_stored
from smartcrawler.forms.model import Form, Role
from smartcrawler.harvest.listing import AFTER_LISTS
from smartcrawler.harvest.options import LeftOutError, SourceOptions, UnaskableError, for_question
from smartcrawler.harvest.platforms.recipe import Recipe
from smartcrawler.harvest.platforms.recipe_apis import RECIPE, endpoint_of
from smartcrawler.harvest.progress import Outlook, Progress, joint_progress, outlook_of
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.index import KnownRecords, RecordIndex
from smartcrawler.harvest.stopping import HAS_EVERYTHING, SOURCE_FAILURES
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.pages.urls import locate, without_keys
from smartcrawler.providers.base import Query
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.state.forms import StoredForm, fresh_replies, stored_forms
from smartcrawler.store.state.sites import general_sites
from smartcrawler.store.state.sources import stored_progress
from smartcrawler.store.state.topics import past_searches
from smartcrawler.store.views.source_rank import save_source_ranks

logger = logging.getLogger(__name__)

_AFTER_EXPLORING = -1.0  # the priority of any source's request, beside the frontier's
_FAILURES_TOLD = 5


class Surface(Task):
    """Gives the next request to the source that is expected to gain the most by it."""

    finds_endpoints = True

    def __init__(self, context: CrawlContext, arguments: SurfaceArguments) -> None:
        self.context = context
        self.harvests: dict[str, Harvest] = {}
        self.roles: defaultdict[str, set[Role | None]] = defaultdict(set)
        """Those of the sources that each site has shown."""
        self.endpoint_finder = EndpointFinder(context, self._add_described, keeps_to_forms=arguments.via == "html")
        self._arguments = arguments
        seeds = QuerySeeds(
            context.keyword.text,
            arguments.queries,
            description=context.keyword.description,
            found=context.keyword.found,
        )
        seeds.only_topic, seeds.only_given = arguments.scope == "topic", arguments.scope == "queries"
        self._options = SourceOptions(
            seeds,
            # A sample of a few records should not wait until all lists are read.
            details="true" if arguments.details == "auto" and context.feed.limit else arguments.details,
            browser=None if arguments.render == "never" else context.renderer,
            always_render=arguments.render == "always",
            keeps_to_form=arguments.via == "html",
            is_question=bool(arguments.fill) or arguments.scope == "queries",
            requests_left=self._requests_left,
            fair_share=lambda: self._requests_left() // max(1, sum(each.has_lists for each in self.harvests.values())),
        )
        self._known = KnownRecords(context.feed.numbering)
        self._indexes: dict[str, RecordIndex] = {}
        """They outlive their harvests, which a worker drops with its lease."""
        self._passed_over: dict[str, str] = {}
        """Why each of these forms is not asked."""
        self._settled: set[RecordIndex] = set()
        is_all_wanted = arguments.seeds or (arguments.scope == "all" and "scope" in arguments.model_fields_set)
        self._general = set() if is_all_wanted else general_sites(context.database, context.topic.id)
        """The general catalogues, of which only the topic is collected."""

    async def prepare(self) -> None:
        if self._arguments.seeds:
            forms = self._arguments.template_forms()
            for form in forms:
                self.context.recorder.unvisited_seed(locate(form.url))
        else:
            forms = self._forms_on_the_topic()
        await self._gather_query_seeds()
        self.begin_with(forms)

    def begin_with(self, forms: list[Form]) -> None:
        for form in forms:
            self.add(form)
        for url in {locate(form.url).site: form.url for form in forms}.values():
            self.add_by_recipes(url)
        if forms and not self.harvests and not self._arguments.seeds:
            self.context.errors.unasked.clear()  # the error names them
            raise Stop("nothing_to_do", f"no stored form can be asked: {'; '.join(self._passed_over.values())}")

    def add(self, form: Form) -> Harvest | None:
        """Make the form part of this run, and begin its harvest."""
        return self.harvest_of(self.context.store_form(form), form)

    def add_by_recipes(self, page_url: str) -> None:
        """Begin with the APIs that the recipes of a page's site name. A stored endpoint at that address will do."""
        site = locate(page_url).site
        for recipe in self.context.recipes.of_site(site):
            if recipe.request_url and not any(each.recipe is recipe and each.is_api for each in self.harvests.values()):
                stored = (entry.form for entry in self.searchable_forms([site]) if isinstance(entry.form, Endpoint))
                self.add(next(filter(recipe.is_for, stored), None) or endpoint_of(recipe, page_url))

    def harvest_of(self, key: str, form: Form, *, is_behind_form: bool = False) -> Harvest | None:
        """A stored form's harvest, which begins if it has not. None if the form is not to be queried."""
        if form.searchable and key not in self.harvests:
            stored = stored_progress(self.context.database, self.context.topic.id, key)
            self.endpoint_finder.note_known(form)
            if isinstance(form, Endpoint) and locate(form.url).site in self.context.config.credentials:
                self._drop_keyed_copies(key, form)
            try:
                self._begin(key, form, self.options_for(form, stored, is_behind_form=is_behind_form), stored)
            except UnaskableError as why:
                self._passed_over[key] = f"{form.action} was not asked, as {why}"
                if not isinstance(why, LeftOutError):
                    self.context.errors.unasked[key] = f"The database at {self._passed_over[key]}."
                elif not isinstance(form, Endpoint):
                    self.context.errors.obstacles.note(f"A form was not queried, as {why}", form.action)
        return self.harvests.get(key)

    def options_for(self, form: Form, stored: StoredProgress, *, is_behind_form: bool) -> SourceOptions:
        """Raises UnaskableError."""
        if self._is_skipped(form):
            raise LeftOutError("you have rejected its site, or it is in SMARTCRAWLER_SKIP_SITES")
        if self.context.recipes.skips_form(form):
            raise LeftOutError("your recipe skips it")
        recipe = self.context.recipes.for_form(form)
        if recipe is None and (form.protocol == RECIPE or (stored.recipe and self._arguments.resume != "false")):
            otherwise = "" if form.protocol == RECIPE else ", or run surface with -a resume=false to read it without"
            raise UnaskableError(f"it was read by a recipe; give that in SMARTCRAWLER_RECIPES{otherwise}")
        if isinstance(form, Endpoint) and recipe and recipe.request_url:
            if any(each.recipe is recipe and each.is_api for each in self.harvests.values()):
                raise LeftOutError("your recipe says how its address is asked")
        elif reason := objection_to_stored(form):
            raise UnaskableError(reason)
        if isinstance(form, Endpoint) and self._options.keeps_to_form and not is_behind_form:
            raise LeftOutError("via=html keeps to forms")
        options = for_question(self._options, form, self._arguments.fill)
        # Its records are stored under an endpoint, whose harvest it must leave as it is.
        is_aside = options.keeps_to_form and bool(stored.whole and stored.whole.is_covered_by_api)
        only_topic = options.seeds.only_topic or (locate(form.url).site in self._general and not options.is_question)
        seeds = replace(options.seeds, kept=stored.kept_queries, only_topic=only_topic)
        is_correcting = stored.is_correcting or _is_read_otherwise(form, recipe, stored)
        is_question = options.is_question or is_aside
        return replace(options, seeds=seeds, is_question=is_question, recipe=recipe, is_correcting=is_correcting)

    def resumes(self, key: str, stored: StoredProgress) -> bool:
        return self._arguments.resume != "false"

    def searchable_forms(self, only: list[str] | None = None) -> list[StoredForm]:
        stored = stored_forms(self.context.database, self.context.topic.id, only)
        return [entry for entry in stored if entry.form.searchable and entry.is_live]

    def best(self, within: float | None = None) -> Choice | None:
        """Records' own pages wait for all lists, or they would take the lists' budget."""
        self._join_closed_routes()
        self._drop_needless_routes()
        self._note_needs()
        if choice := self.endpoint_finder.best(within):
            return choice
        slots, busy = self.context.slots, self.endpoint_finder.busy_sites()
        planned = [(h.request, h) for h in self.harvests.values() if h.request and h.site not in busy]
        has_lists = within is None and any(
            not request.is_record_page and slots.pause(harvest.request_site) <= limits.WAIT_SECONDS
            for request, harvest in planned
        )
        turns, waiting = _turns(self.harvests.values()), routes.waiting(self.harvests.values())
        for request, harvest in sorted(planned, key=lambda pair: -pair[0].priority):
            if request.is_record_page:
                must_wait = has_lists and request.priority <= AFTER_LISTS
            else:
                must_wait = turns.get(harvest.site, harvest) is not harvest or harvest in waiting
            if not (must_wait or harvest.is_in_flight) and slots.is_open(harvest.request_site, within):
                return Choice(_AFTER_EXPLORING, harvest.start)
        return None

    def before_save(self, *, is_last: bool) -> None:
        """A database's progress is stored for its lead. Its other forms only point to that one."""
        for lead in {harvest.index.lead for harvest in self.harvests.values() if not harvest.is_saved}:
            members, joint, others = self._database_of(lead)
            is_over = not any(member.has_lists or member.is_question for member in members)
            # The user's word on how a site is read is proof enough that whatever else was stored is no record.
            is_corrected = is_over and joint.stop_reason in HAS_EVERYTHING and any(x.is_correcting for x in members)
            is_corrected &= not joint.only_topic
            for member in members if is_corrected else ():
                member.is_correcting = False
            members[0].save(joint)
            if is_corrected:
                members[0].keeper.remove_misread([member.source.shown for member in members])
            if (is_corrected or (is_over and joint.lists_all)) and lead not in self._settled:
                self._settled.add(lead)
                members[0].keeper.withdraw_unlisted(is_sure=is_corrected or joint.stop_reason == "complete")
            for member, progress in zip(members[1:], others, strict=True):
                member.save(progress.pointing_to(lead.key))

    def close(self, reason: str) -> None:
        sites = {each.site for each in self.harvests.values()} | set(self.context.own_seeds)
        used = [each.recipe for each in self.harvests.values() if each.recipe]
        if not (self._options.keeps_to_form or self.context.errors.failure):
            self.context.errors.idle_recipes = list(self.context.recipes.unused(sites, used))

    def store_aggregates(self) -> None:
        save_source_ranks(self.context.database, self.context.topic.id)

    def tally(self) -> dict[str, int]:
        return {"databases": len(list(self._leads())), "records": len(self._known.ids)}

    def outlook(self) -> Outlook | None:
        return outlook_of((each.index.lead.key, each.site, each.forecast()) for each in self.harvests.values())

    def slowest_site(self) -> tuple[str, float] | None:
        delays = (
            (x.request_site, self.context.slots.crawl_delay(x.request_site))
            for x in self.harvests.values()
            if x.request
        )
        return max((each for each in delays if each[1] > 1), key=itemgetter(1), default=None)

    def sources(self) -> list[SourceOutcome]:
        found = []
        for lead in self._leads():
            members, joint, _ = self._database_of(lead)
            keepers = [member.keeper for member in members]
            tally = sum((keeper.tally for keeper in keepers), Counter[str]())
            before = sum(keeper.stored_before for keeper in keepers)
            lost = sorted({name for keeper in keepers for name in keeper.changes.lost_columns})
            url, unmatched = members[0].form.action, [key for member in members for key in member.unmatched_keys()]
            ending, asked = (joint.stop_reason, joint.detail), members[0].asked()
            found.append(SourceOutcome(lead.key, url, *ending, tally, before, lost, unmatched, asked))
        return found

    def has_found(self) -> bool:
        return bool(self._known.ids)

    def why_unread(self) -> str | None:
        """A new source that wants a person for its terms or its challenge has answered, and the summary says so."""
        sources = self.sources()
        failed = [
            f"{source.url}: {source.fact}"
            for source in sources
            if source.stop_reason in SOURCE_FAILURES
            and not source.tally.total()
            and (source.stored_before or source.stop_reason not in ("terms", "captcha"))
        ]
        is_all = sources and len(failed) == len(sources)
        return f"no database could be read ({'; '.join(failed[:_FAILURES_TOLD])})." if is_all else None

    def _leads(self) -> Iterable[RecordIndex]:
        return dict.fromkeys(harvest.index.lead for harvest in self.harvests.values())

    def _database_of(self, lead: RecordIndex) -> tuple[list[Harvest], Progress, list[Progress]]:
        """A database's harvests, its joint progress, and the own progress of all but the first."""
        members = self._members(lead)
        if len(members) == 1:
            return members, members[0].progress(), []
        progresses = [member.progress_in_database() for member in members]
        return members, joint_progress(progresses, lead.size, is_question=members[0].is_question), progresses[1:]

    def _members(self, lead: RecordIndex) -> list[Harvest]:
        """A worker that takes a site again begins its harvests one by one."""
        return [self.harvests[member.key] for member in lead.members if member.key in self.harvests]

    def _begin(self, key: str, form: Form, options: SourceOptions, stored: StoredProgress) -> None:
        context, name, recipe = self.context, locate(form.url).site, options.recipe
        resumes = self.resumes(key, stored) and not _is_read_otherwise(form, recipe, stored)
        site = next((each.site_records for each in self.harvests.values() if each.site == name), None)
        site = site or SiteRecords(context, name)
        has_keys = isinstance(form, Endpoint) or (recipe is not None and bool(recipe.html.key))
        if has_keys or (stored.whole and stored.whole.is_covered_by_api):
            site.expect_endpoint()
        index = self._indexes[key] = self._indexes.get(key) or RecordIndex(key, self._known)
        # Only a first harvest may start from a probe. A later one is there to see what has changed.
        replies = {} if stored.whole or not resumes else fresh_replies(context.database, context.topic.id, key)
        options = replace(options, index=index, has_richer_route=partial(self._has_richer_route, key))
        harvest = Harvest(context, form, options, site, self._follow, replies)
        harvest.restore(stored, resumes=resumes)
        self.harvests[key] = harvest
        self.roles[name].add(form.role)
        self._rejoin(harvest)
        self._join_catalogue(harvest)
        harvest.plan()
        if self.finds_endpoints and not (resumes and stored.shown):
            self.endpoint_finder.take_stored(name)

    def _add_described(self, form: Form, reply: Response | None) -> None:
        if harvest := self.add(form):
            harvest.first_reply = reply

    def _has_richer_route(self, key: str, richness: int) -> bool:
        return key in self.harvests and routes.has_richer_route(self.harvests[key], self.harvests.values(), richness)

    def _note_needs(self) -> None:
        """Tell the finder which sites lack a route. The leads of one that has failed in this run are looked up."""
        finder = self.endpoint_finder
        finder.needs |= routes.needs(self.harvests.values())
        for harvest in self.harvests.values() if self.finds_endpoints else ():
            if harvest.last_sent and finder.needs.get(harvest.site) == Need.ANY_ROUTE:
                finder.take_stored(harvest.site)

    def _join_catalogue(self, harvest: Harvest) -> None:
        """Make one database of the routes to one catalogue. It is reported under the first that gives records."""
        for other in self.harvests.values():
            if other.index.lead is not harvest.index.lead and routes.is_same_catalogue(harvest, other):
                smaller, larger = sorted((harvest.index.lead, other.index.lead), key=self._records_under)
                smaller.join(larger)
                larger.may_yield = not self._records_under(larger)

    def _join_closed_routes(self) -> None:
        """Join those that began before their site's robots.txt was read, and that it has proved to close."""
        for harvest in self.harvests.values():
            if not (harvest.is_closed or harvest.keeper.stored_before) and harvest.own_reason == "robots":
                harvest.is_closed, harvest.is_saved = True, False
                self._join_catalogue(harvest)

    def _records_under(self, lead: RecordIndex) -> int:
        return max(lead.size, sum(member.keeper.stored_before for member in self._members(lead)))

    def _drop_keyed_copies(self, key: str, form: Form) -> None:
        """Database format 0007 has endpoints with their API keys, and so under other ids."""
        for stored in self.searchable_forms([locate(form.url).site]):
            url = stored.form.pattern or stored.form.url
            if stored.key not in (key, *self.harvests) and url != without_keys(url) == (form.pattern or form.url):
                self.context.recorder.drop_form(stored.key)

    def _follow(self, harvest: Harvest, form: Form) -> None:
        """Harvest a form that a source has led to. An endpoint is what has been answering that source."""
        found = self.harvest_of(self.context.store_form(form), form, is_behind_form=True)
        if found and isinstance(form, Endpoint):
            harvest.is_covered_by_api = True
            follower, leader = (harvest, found) if harvest.index.lead is harvest.index else (found, harvest)
            follower.index.join(leader.index)

    def _drop_needless_routes(self) -> None:
        for harvest in list(self.harvests.values()):
            if not harvest.has_lists or harvest.is_in_flight:
                continue
            members = self._members(harvest.index.lead)
            if len(members) > 1 and routes.is_covered(harvest, members):
                harvest.stand_down()
            elif harvest.only_topic and routes.is_topic_answered(harvest, self.harvests.values()):
                if len(members) > 1:
                    harvest.stand_down()
                else:
                    del self.harvests[harvest.form_id]

    def _requests_left(self) -> int:
        """At most. A worker draws on a shared budget a little at a time."""
        budget = self.context.budget
        return max(budget.left, self.context.run.budget - budget.spent)

    def _rejoin(self, harvest: Harvest) -> None:
        """Make one database again of the forms that an earlier run has found to be one."""
        for other in self.harvests.values():
            if harvest.same_as == other.form_id:
                harvest.index.join(other.index)
            elif other.same_as == harvest.form_id:
                other.index.join(harvest.index)
                other.plan()

    def _forms_on_the_topic(self) -> list[Form]:
        keyword, sites = self.context.keyword.text, self._arguments.sites
        forms = [entry.form for entry in self.searchable_forms(list(sites)) if entry.is_wanted or sites]
        if missing := set(sites) - {locate(form.url).site for form in forms}:
            advice = "a port is part of a site's name, and a site that is given in seeds is explored"
            raise Stop("nothing_to_do", f"no searchable form is stored for {', '.join(sorted(missing))}; {advice}")
        if not forms:
            advice = "run site_locator for that keyword first, or give seeds"
            raise Stop("nothing_to_do", f"no searchable form is stored for {keyword!r}; {advice}")
        if all(map(self._is_skipped, forms)):
            where = "on sites that you have rejected, or that are in SMARTCRAWLER_SKIP_SITES"
            raise Stop("nothing_to_do", f"all stored forms for {keyword!r} are {where}")
        return forms

    def _is_skipped(self, form: Form) -> bool:
        return any(self.context.is_skipped(locate(url).site) for url in (form.url, form.action))

    async def read_by_meaning(self) -> None:
        await self.context.interpret()
        self._options.seeds.interpreter = self.context.interpreter

    async def _gather_query_seeds(self) -> None:
        context, seeds, client = self.context, self._options.seeds, ProviderClient(self.context.config)
        if seeds.only_topic or self._general:
            await self.read_by_meaning()
        if context.config.reuse_searches:
            seeds.searches = past_searches(context.database, context.topic)
        if client.can_ask("wikipedia"):
            context.guard.trusted.add(client.sites["wikipedia"])
            if answer := await client.ask(context.crawler, Query("wikipedia", "keyword", seeds.keyword)):
                seeds.entities = [re.sub(r" \(.*\)$", "", hit.title) for hit in answer.hits]
            else:
                logger.info("Going on without names from Wikipedia: %s", client.gates["wikipedia"].problem)


def _is_read_otherwise(form: Form, recipe: Recipe | None, stored: StoredProgress) -> bool:
    """Whether a form's last harvest was by another recipe than this one, or only one of them has any."""
    return stored.whole is not None and stored.recipe != (recipe.digest_for(form) if recipe else "")


def _turns(harvests: Iterable[Harvest]) -> dict[str, Harvest]:
    """For each site, the source whose list may not be interrupted. A site keeps one session for all its forms."""
    turns = {}
    for harvest in sorted(harvests, key=lambda harvest: (harvest.is_in_flight, harvest.last_sent)):
        request = harvest.request
        if request and not request.is_record_page and (harvest.is_in_flight or request.follows_on):
            turns[harvest.site] = harvest
    return turns
