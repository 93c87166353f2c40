"""The task of keeping harvested records fresh."""

from dataclasses import replace
from functools import cached_property

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.surface import Surface
from smartcrawler.crawl.task import Choice, Work
from smartcrawler.forms.model import Form
from smartcrawler.harvest.options import SourceOptions
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.state.sources import databases_with_records

_BEFORE_PAGES = 1e9


class RefreshSources(Surface):
    """Harvests again each database that has given records, as it was harvested before.

    Sources and pages each have half of the budget, and whatever the other leaves.
    """

    finds_endpoints = False

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context, SurfaceArguments(keyword=context.keyword.text, render=context.arguments.render))
        self._started = 0
        self._open: set[str] = set()
        """The leads of the databases whose last harvest has yet to end."""

    @cached_property
    def forms(self) -> list[Form]:
        stored = {entry.key: entry for entry in self.searchable_forms(list(self.context.own_seeds))}
        leads = {key: whole.progress.same_as or key for key, entry in stored.items() if (whole := entry.progress.whole)}
        with_records = databases_with_records(self.context.database, self.context.topic.id)
        self._open = {key for key, entry in stored.items() if entry.progress.is_open}
        return [stored[key].form for key, lead in leads.items() if lead in with_records]

    async def prepare(self) -> None:
        if any(entry.progress.whole and entry.progress.whole.progress.only_topic for entry in self.searchable_forms()):
            await self.read_by_meaning()
        for form in self.forms:
            self.add(form)

    def options_for(self, form: Form, stored: StoredProgress, *, is_behind_form: bool) -> SourceOptions:
        options = super().options_for(form, stored, is_behind_form=is_behind_form)
        if (whole := stored.whole) is None:
            return options
        return replace(
            options, seeds=replace(options.seeds, only_topic=whole.progress.only_topic), details=whole.details
        )

    def resumes(self, key: str, stored: StoredProgress) -> bool:
        """A harvest that was cut short goes on, or a large source would never be read to its end."""
        return ((stored.whole and stored.whole.progress.same_as) or key) in self._open

    def best(self, within: float | None = None) -> Choice | None:
        if (choice := super().best(within)) is None:
            return None

        def start() -> Work | None:
            self._started += 1
            return choice.start()

        return Choice(_BEFORE_PAGES if 2 * self._started <= self.context.budget.spent else choice.priority, start)

    def tally(self) -> dict[str, int]:
        return {}
