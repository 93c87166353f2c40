"""The answer to "did I get everything?": why a source stopped, and how large it is."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

StopReason = Literal[
    "complete",
    "exhausted",
    "unfinished",
    "robots",
    "errors",
    "ignores_query",
    "no_results",
    "needs_browser",
    "login",
    "captcha",
    "terms",
    "unreadable",
    "form_gone",
    "same_records",
]

SOURCE_STOPS: dict[StopReason, str] = {
    "complete": "all records are in",
    "exhausted": "new queries bring nothing new; more may be found with -a queries=...",
    "unfinished": "the run ended first; run surface again to go on",
    "robots": "robots.txt forbids its queries",
    "errors": "it answers with errors; a later run goes on from here",
    "ignores_query": "it gave the same page for every query; try your own with -a queries=...",
    "no_results": "no query brought results; try your own with -a queries=...",
    "needs_browser": "it needs a browser; see 'scrapy doctor'",
    "login": "it asks for a login",
    "captcha": "it shows a CAPTCHA or a bot challenge, which is for a person to pass",
    "terms": "it wants its terms accepted, which is for a person to do",
    "unreadable": "SmartCrawler could not read its replies, which is no fault of the site",
    "form_gone": "its form is gone",
    "same_records": "another form of its site gives the same records",
}

ACCESS_BARRIERS: tuple[StopReason, ...] = ("captcha", "terms", "login")
"""The reasons for which nothing more is asked of a source, not even its records' pages."""

_ENOUGH_OVERLAP = 5  # records that were listed exactly twice, below which the estimate is too rough; guessed


def estimate_total(records: int, stated: int, sightings: Iterable[int]) -> int | None:
    """A source's size, from the most that it stated and how often each record was listed (Chao, 1984).

    >>> estimate_total(30, 0, [1] * 20 + [2] * 10), estimate_total(30, 0, [1] * 30)
    (47, None)
    """
    times = Counter(sightings)
    if times[2] >= _ENOUGH_OVERLAP:
        return max(stated, records + times[1] * (times[1] - 1) // (2 * times[2] + 2))
    return stated if stated >= records else None
