"""The tasks of surfacing: finding the seeds' forms, and collecting the records behind forms."""

import logging
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from smartcrawler import limits
from smartcrawler.crawl import starts
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.explore import Explore, new_frontier
from smartcrawler.crawl.harvest import Harvest
from smartcrawler.crawl.page_fetcher import Fetched
from smartcrawler.crawl.provider_client import ProviderClient
from smartcrawler.crawl.task import Choice, Task
from smartcrawler.errors import Stop
from smartcrawler.forms.model import Form
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Query
from smartcrawler.store.state.forms import StoredForm, stored_forms
from smartcrawler.store.state.searches import past_searches
from smartcrawler.store.state.sources import record_text
from smartcrawler.store.views.source_rank import save_source_ranks
from smartcrawler.surfacing.databases import Holding
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from smartcrawler.surfacing.source import AFTER_LISTS, SourceOptions, joint_progress
from smartcrawler.terminal.verdicts import formless

logger = logging.getLogger(__name__)

_AFTER_EXPLORING = -1.0  # the priority of any source's request, beside the frontier's


class Surface(Task):
    """Gives the next request to the source that is expected to gain the most by it."""

    def __init__(self, context: CrawlContext, arguments: SurfaceArguments) -> None:
        self.context = context
        self.harvests: dict[str, Harvest] = {}
        self._arguments, self._resumes = arguments, arguments.resume != "false"
        self._options = SourceOptions(
            QuerySeeds(context.keyword.text, arguments.queries, only_topic=arguments.scope == "topic"),
            # A sample of a few records should not wait until all lists are read.
            details="true" if arguments.details == "auto" and context.feed.limit else arguments.details,
            browser=None if arguments.render == "never" else context.renderer,
            always_render=arguments.render == "always",
            requests_left=self._requests_left,
            fair_share=lambda: self._requests_left() // max(1, sum(each.has_lists for each in self.harvests.values())),
        )
        self._owners: dict[str, Holding] = {}
        self._holdings: dict[str, Holding] = {}
        """They outlive their harvests, which a worker drops with its lease."""
        if not self._resumes:
            self._options.stored_text = partial(record_text, context.database, context.topic.id)

    async def prepare(self) -> None:
        forms = self._arguments.template_forms() if self._arguments.seeds else self._forms_on_the_topic()
        await self._gather_query_seeds()
        self.begin_with(forms)

    def begin_with(self, forms: list[Form]) -> None:
        for form in forms:
            self.add(form)

    def add(self, form: Form) -> None:
        """Make the form part of this run, and begin its harvest."""
        self.harvest_of(self.context.store_form(form), form)

    def harvest_of(self, key: str, form: Form) -> Harvest | None:
        """A stored form's harvest, which begins if it has not. None if the form is not to be queried."""
        context = self.context
        if form.searchable and self._is_skipped(form):
            why = "A form was not queried, as its site is in SMARTCRAWLER_SKIP_SITES"
            context.troubles.obstacles.note(why, form.action)
        elif form.searchable and key not in self.harvests:
            holding = self._holdings.setdefault(key, Holding(key, self._owners))
            harvest = Harvest(context, form, replace(self._options, holding=holding), self.add)
            harvest.restore(resumes=self._resumes)
            self.harvests[key] = harvest
            self._rejoin(harvest)
            harvest.plan()
        return self.harvests.get(key)

    def searchable_forms(self, only: list[str] | None = None) -> list[StoredForm]:
        stored = stored_forms(self.context.database, self.context.topic.id, only)
        return [entry for entry in stored if entry.form.searchable and entry.is_live]

    def best(self, within: float | None = None) -> Choice | None:
        """Records' own pages wait for all lists, or they would take the lists' budget."""
        slots = self.context.slots
        planned = [(harvest.request, harvest) for harvest in self.harvests.values() if harvest.request]
        has_lists = within is None and any(
            not request.is_record_page and slots.pause(harvest.request_site) <= limits.WAIT_SECONDS
            for request, harvest in planned
        )
        turns = _turns(self.harvests.values())
        for request, harvest in sorted(planned, key=lambda pair: -pair[0].priority):
            if request.is_record_page:
                must_wait = has_lists and request.priority <= AFTER_LISTS
            else:
                must_wait = turns.get(harvest.site, harvest) is not harvest or self._waits_for_lead(harvest)
            if not (must_wait or harvest.is_in_flight) and slots.is_open(harvest.request_site, within):
                return Choice(_AFTER_EXPLORING, harvest.start)
        return None

    def before_save(self, *, is_last: bool) -> None:
        """A database's progress is stored for its lead. Its other forms only point to that one."""
        for lead in {harvest.holding.lead for harvest in self.harvests.values() if not harvest.is_saved}:
            members = [self.harvests[member.key] for member in lead.members]
            first, *others = progresses = [member.progress() for member in members]
            members[0].save(joint_progress(progresses, lead.size) if others else first)
            for member, progress in zip(members[1:], others, strict=True):
                member.save(
                    replace(progress, stop_reason="same_records", detail="", estimated_total=None, same_as=lead.key)
                )

    def store_aggregates(self) -> None:
        save_source_ranks(self.context.database, self.context.topic.id)

    def tally(self) -> dict[str, int]:
        return {"sources": len(self.harvests), "records": len(self._owners)}

    def has_found(self) -> bool:
        return bool(self._owners)

    def _requests_left(self) -> int:
        """At most. A worker draws on a shared budget a little at a time."""
        budget = self.context.budget
        return max(budget.left, self.context.run.budget - budget.spent)

    def _rejoin(self, harvest: Harvest) -> None:
        """Make one database again of the forms that an earlier run has found to be one."""
        for other in self.harvests.values():
            if harvest.same_as == other.form_id:
                harvest.holding.join(other.holding)
            elif other.same_as == harvest.form_id:
                other.holding.join(harvest.holding)
                other.plan()

    def _waits_for_lead(self, harvest: Harvest) -> bool:
        """Two forms that read one list side by side would each fetch all of it."""
        lead = self.harvests.get(harvest.holding.lead.key, harvest)
        return lead is not harvest and lead.has_lists and not (harvest.request and harvest.request.follows_on)

    def _forms_on_the_topic(self) -> list[Form]:
        keyword = self.context.keyword.text
        forms = [entry.form for entry in self.searchable_forms() if entry.is_on_topic]
        if not forms:
            command = f"scrapy crawl site_locator -a {shlex.quote(f'keyword={keyword}')}"
            advice = f"run {command} first, or give -a seeds=..."
            raise Stop("nothing_to_do", f"no searchable form is stored for {keyword!r}; {advice}")
        if all(map(self._is_skipped, forms)):
            raise Stop("nothing_to_do", f"all stored forms for {keyword!r} are on sites in SMARTCRAWLER_SKIP_SITES")
        return forms

    def _is_skipped(self, form: Form) -> bool:
        return any(self.context.is_skipped(locate(url).site) for url in (form.url, form.action))

    async def _gather_query_seeds(self) -> None:
        context, seeds, client = self.context, self._options.seeds, ProviderClient(self.context.config)
        if context.config.reuse_searches:
            seeds.searches = past_searches(context.database, context.topic)
        if client.can_ask("wikipedia"):
            context.guard.trusted.add(client.sites["wikipedia"])
            if answer := await client.ask(context.crawler, Query("wikipedia", "keyword", seeds.keyword)):
                seeds.entities = [re.sub(r" \(.*\)$", "", hit.title) for hit in answer.hits]
            else:
                logger.info("Going on without names from Wikipedia: %s", client.gates["wikipedia"].problem)


def _turns(harvests: Iterable[Harvest]) -> dict[str, Harvest]:
    """For each site, the source whose list may not be interrupted. A site keeps one session for all its forms."""
    turns = {}
    for harvest in sorted(harvests, key=lambda harvest: (harvest.is_in_flight, harvest.last_sent)):
        request = harvest.request
        if request and not request.is_record_page and (harvest.is_in_flight or request.follows_on):
            turns[harvest.site] = harvest
    return turns


class FindForms(Explore):
    """Explores the seeds' sites, and hands their forms to Surface."""

    def __init__(self, context: CrawlContext, surface: Surface) -> None:
        super().__init__(context, new_frontier(context), starts.seed_sites_until_forms)
        self._surface = surface

    async def prepare(self) -> None:
        await super().prepare()
        explored = {site.name for site in self.sites() if site.pages}
        for entry in self._surface.searchable_forms():
            if locate(entry.form.url).site in explored:
                self._surface.add(entry.form)

    def fetched(self, fetched: Fetched) -> None:
        for key, form in fetched.forms.items():
            if (harvest := self._surface.harvest_of(key, form)) and fetched.reading and key == form.id:
                harvest.see_page(fetched.reading.page)
        super().fetched(fetched)

    def tally(self) -> dict[str, int]:
        return {}

    def has_found(self) -> bool:
        return False

    def why_nothing(self) -> list[str]:
        """A source says for itself why it stopped, and it makes no difference what a seed is about."""
        return list(formless(self.sites()))
