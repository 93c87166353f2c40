"""What goes wrong in a run: obstacles at the sites, the crawler's own faults, and a failure that ends it."""

import logging
from collections.abc import Callable

from smartcrawler.errors import BadInputError, SmartCrawlerError, Stop
from smartcrawler.messages import Obstacles
from smartcrawler.middlewares.refusals import describe_fault
from smartcrawler.pages.urls import site_of

logger = logging.getLogger(__name__)

_MAX_UNREACHED_NAMED = 8


class RunErrors:
    """Collects a run's errors for its summary, and holds the failure that ends it."""

    def __init__(self, count: Callable[[str], None]) -> None:
        """`count` adds one to the stat with the given key."""
        self.obstacles = Obstacles()
        self.faults = Obstacles()
        """The crawler's own exceptions, which are never held against a site."""
        self.cuts = Obstacles()
        """The size limits that may have cost a page some of its records or values."""
        self.unsaved_files = Obstacles()
        self.unasked: dict[str, str] = {}
        """A sentence for each source that could not be asked, by the id of its form."""
        self.idle_recipes: list[str] = []
        """A sentence for each recipe that seems to be meant for a site of this run, and that nothing has used."""
        self.unread_seeds: dict[str, str] = {}
        """The reason why a seed gave nothing, by its URL."""
        self.failure: SmartCrawlerError | None = None
        """The error that ends the crawl. The loop stops once it is set."""
        self._count = count
        self._has_contact = False
        self._unreached: dict[str, str] = {}

    @property
    def failure_reason(self) -> str | None:
        """The run's outcome, if it has failed."""
        if self.failure is None:
            return None
        if isinstance(self.failure, Stop):
            return self.failure.reason
        return "bad_input" if isinstance(self.failure, BadInputError) else "store_failed"

    def lines(self) -> list[str]:
        """Return the sentences that the user is told even if the run has found something."""
        counted = (*self.cuts.lines(), *self.unsaved_files.lines(), *self.faults.lines())
        return [*self.unasked.values(), *self.idle_recipes, *counted]

    def note_fault(self, error: BaseException, where: str) -> None:
        self._count("faults")
        self.faults.note(describe_fault(error), where)

    def note_limit(self, limit: str, url: str, *, costs_values: bool = False) -> None:
        """Count and log a limit that was reached. If it may cost a record values, the summary tells it too."""
        name = limit.replace("_", " ")
        self._count(f"limits/{limit}")
        logger.log(logging.WARNING if costs_values else logging.INFO, "Limit reached (%s): %s", name, url)
        if costs_values:
            self.cuts.note(f"A page passed the limit on {name}, so records or values may be missing", url)

    def note_contact(self) -> None:
        """Record that a site or a provider has answered."""
        self._has_contact = True

    def note_unreached(self, name: str, problem: str) -> None:
        if not self._has_contact:
            self._unreached[name] = problem

    def forget_unreached(self, name: str) -> None:
        self._unreached.pop(name, None)

    def note_silence(self, witnesses: list[str]) -> None:
        """End the crawl, since not even the sites that have answered before do so now."""
        advice = "Check the network; the same command then goes on from here, and tries those sites again."
        silent = f"nothing answers any more, not even {', '.join(dict.fromkeys(witnesses))}. {advice}"
        self.failure = self.failure or Stop("offline", silent)

    def check_contact(self) -> None:
        """Raise Stop if the crawl has tried and reached nothing at all."""
        if self._has_contact:
            return
        if faults := self.faults.lines():
            raise Stop("crashed", f"nothing was read. {faults[0]}")
        if self._unreached:
            by_site = {site_of(name) or name: f"{name}: {why}" for name, why in self._unreached.items()}
            tried = "; ".join(list(by_site.values())[:_MAX_UNREACHED_NAMED])
            advice = (
                "Try again later, check the network and the proxy with the doctor command, or give other addresses."
            )
            raise Stop("unreachable", f"nothing to start from could be reached ({tried}). {advice}")
