"""The answer to "did I get everything?": why a source stopped, and how large it is."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from smartcrawler.messages import counted

StopReason = Literal[
    "complete",
    "exhausted",
    "capped",
    "throttled",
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
    "exhausted": "nothing shows that it has more, and new queries bring nothing new",
    "capped": "it has more than its lists will give; narrower questions may reach the rest, with -a queries or -a fill",
    "throttled": "it asked for a longer pause than a run waits; run surface again later to go on",
    "unfinished": "not all of it has been asked yet; run surface again to go on",
    "robots": "robots.txt forbids its queries",
    "errors": "it answers with errors; a later run goes on from here",
    "ignores_query": "it gave the same page for every query; try your own with -a queries=...",
    "no_results": "no query brought results; try your own with -a queries=...",
    "needs_browser": "it needs a browser; see 'scrapy doctor'",
    "login": "it asks for a login, which is for a person to give; a key or a cookie goes into SMARTCRAWLER_CREDENTIALS",
    "captcha": "it shows a CAPTCHA or a bot challenge, which is for a person to pass",
    "terms": "it wants its terms accepted, which is for a person to do",
    "unreadable": "SmartCrawler could not read its replies, which is no fault of the site",
    "form_gone": "its form is gone",
    "same_records": "another form of its site gives the same records",
}

ACCESS_BARRIERS: tuple[StopReason, ...] = ("captcha", "terms", "login")
"""The reasons for which nothing more is asked of a source, not even its records' pages."""

SOURCE_FAILURES: tuple[StopReason, ...] = (
    *ACCESS_BARRIERS,
    *("errors", "robots", "form_gone", "unreadable", "needs_browser", "ignores_query", "throttled"),
)
"""The reasons for which a source could not be read, or not to its end."""
_ENOUGH_OVERLAP = 5  # records that were listed exactly twice, below which the estimate is too rough; guessed


class Ending(NamedTuple):
    reason: StopReason
    detail: str = ""


def stop_fact(reason: StopReason) -> str:
    """What a stop reason says of the source, without its advice for the command line.

    >>> stop_fact("errors")
    'it answers with errors'
    """
    return SOURCE_STOPS[reason].partition(";")[0]


def answer_in_words(records: int, total: int | None, has_more: bool) -> str:
    """
    >>> answer_in_words(10, 35, True), answer_in_words(10, None, True), answer_in_words(1, 1, False)
    ('the first 10 of 35 records', 'the first 10 records; it has more', '1 record')
    """
    if not has_more:
        return counted(records, "record")
    if not records:
        return "it has too many matches to list"
    return (
        f"the first {records:,} of {total:,} records"
        if total
        else f"the first {counted(records, 'record')}; it has more"
    )


def size_in_words(records: int, estimated_total: int | None, reason: StopReason) -> str:
    """
    >>> size_in_words(1617, 2000, "capped"), size_in_words(60, None, "capped"), size_in_words(1, 1, "complete")
    ('1,617 records of about 2,000, so some 383 are missing', '60 records of an unknown number', '1 record')
    """
    got, missing = counted(records, "record"), (estimated_total or 0) - records
    if missing > 0:
        return f"{got} of about {estimated_total:,}, so {'1 is' if missing == 1 else f'some {missing:,} are'} missing"
    return got if not records or reason in ("complete", "exhausted") else f"{got} of an unknown number"


def unseen_records(listed_once: int, listed_twice: int) -> int:
    """How many records have never been listed (Chao, 1984)."""
    return listed_once * (listed_once - 1) // (2 * listed_twice + 2)


def estimate_total(records: int, stated: int, sightings: Iterable[int]) -> int | None:
    """A source's size, from the most that it stated and how often each record was listed.

    It is for a source that may have more, and so is None where it would equal the records that are in.

    >>> estimate_total(30, 0, [1] * 20 + [2] * 10), estimate_total(30, 0, [1] * 30)
    (47, None)
    """
    times = Counter(sightings)
    unseen = unseen_records(times[1], times[2]) if times[2] >= _ENOUGH_OVERLAP else 0
    estimate = max(stated, records + unseen)
    return estimate if estimate > records else None
