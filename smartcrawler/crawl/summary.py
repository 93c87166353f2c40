"""What a run has done, as plain data for a program."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.loop import PullLoop
from smartcrawler.crawl.task import SourceOutcome
from smartcrawler.harvest.stopping import SOURCE_FAILURES
from smartcrawler.messages import counted
from smartcrawler.store.views.news import CHANGES
from smartcrawler.store.views.outcomes import outlook_state, run_state
from smartcrawler.store.views.report import topic_totals

# More than both of these is a mass withdrawal. Guessed.
_MANY_GONE = 3  # records
_LARGE_SHARE = 0.2  # of a database


def summary_of(context: CrawlContext, loop: PullLoop) -> dict[str, Any]:
    state, sources = run_state(context.run, has_ended=True), loop.sources()
    seeds = [f"The seed {url} was not read: {why}." for url, why in context.errors.unread_seeds.items()]
    failure = [state["detail"]] if state["state"] == "failed" else []
    together = sum((source.tally for source in sources), Counter[str]())
    return (
        state
        | outlook_state(None)
        | {
            "keyword": context.topic.keyword,
            "totals": topic_totals(context.database, context.topic),
            "records": {name: together[name] for name in CHANGES},
            "sources": [
                {name: getattr(each, name) for name in ("form_id", "url", "stop_reason", "stop_detail", "lost_fields")}
                | {name: each.tally[name] for name in CHANGES}
                | {"fill": each.asked._asdict()}
                for each in sources
            ],
            **({"files": loop.tally()} if context.run.role == "download" else {}),
            "problems": [*problems_in(context, loop), *seeds] or failure,
        }
    )


def problems_in(context: CrawlContext, loop: PullLoop) -> list[str]:
    """A sentence for each thing that went wrong with a source, or with the crawler itself."""
    return [*(line for source in loop.sources() for line in _problems_of(source)), *context.errors.lines()]


def _problems_of(source: SourceOutcome) -> Iterator[str]:
    if source.stop_reason in SOURCE_FAILURES:
        yield f"The database at {source.url} has failed: {source.fact}."
    yield from (f"The recipe {key} matches nothing at {source.url}." for key in source.unmatched)
    gone = source.tally["withdrawn"] + source.tally["unlisted"]
    if gone > max(_MANY_GONE, _LARGE_SHARE * source.stored_before):
        yield f"The database at {source.url} no longer lists {gone:,} of its {counted(source.stored_before, 'record')}."
    if source.lost_fields:
        yield f"The database at {source.url} has renamed or dropped {', '.join(source.lost_fields)}."
