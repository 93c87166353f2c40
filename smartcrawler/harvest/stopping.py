"""Why a harvest has ended. `decide` is the one place that chooses a stop reason.

A harvest has everything only if a Proof shows it, and no Doubt speaks against it.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple

from smartcrawler import limits
from smartcrawler.harvest.listing import Failure, FailureKind, Observations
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
Scope = Literal["all", "topic", "question"]
Proof = Literal["total", "protocol", "changes", "whole_list", "parts", "found_again", "overlap", "answers"]
DoubtKind = Literal[
    "own_fault",
    "failed_list",
    "untried_choice",
    "unread_page",
    "shifted_list",
    "needs_browser",
    "unreadable_pager",
    "dropped_option",
    "unread_folder",
    "cut_list",
    "uneven_list",
    "refused_list",
    "broken_list",
    "larger_total",
    "larger_count",
]

SOURCE_STOPS: dict[StopReason, str] = {
    "complete": "all records are in",
    "exhausted": "it has no more to give",
    "capped": "it may have more than its lists give; narrower questions may reach the rest, with -a queries or -a fill",
    "throttled": "it asked for a longer pause than a run waits; collect it again later to go on",
    "unfinished": "not all of it has been asked yet; collect it again to go on",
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
HAS_EVERYTHING: tuple[StopReason, ...] = ("complete", "exhausted")
ACCESS_BARRIERS: tuple[StopReason, ...] = ("captcha", "terms", "login")
"""The reasons for which nothing more is asked of a source, not even its records' pages."""
SOURCE_FAILURES: tuple[StopReason, ...] = (
    *ACCESS_BARRIERS,
    *("errors", "robots", "form_gone", "unreadable", "needs_browser", "ignores_query", "throttled"),
)
"""The reasons for which a source could not be read, or not to its end."""

PROOFS: dict[Proof, tuple[StopReason, str]] = {
    "total": ("complete", ""),
    "protocol": ("complete", ""),
    "changes": ("complete", ""),
    "whole_list": ("exhausted", "its list of everything was read to the end"),
    "parts": ("exhausted", "each part of it was read to the end"),
    "found_again": ("exhausted", "a list may have been cut, but whole lists had its records too"),
    "overlap": ("exhausted", "its lists were whole, and new queries bring only known records"),
    "answers": ("exhausted", "each list was read to the end"),
}
DOUBTS: dict[DoubtKind, tuple[StopReason, str]] = {
    "own_fault": ("unreadable", ""),
    "failed_list": ("errors", ""),
    "untried_choice": ("unfinished", "some choices are left, though the last ones brought nothing new"),
    "unread_page": ("unfinished", "some pages are left, though the last ones brought nothing new"),
    "shifted_list": ("unfinished", "its list kept changing while it was read"),
    "needs_browser": ("needs_browser", ""),
    "unreadable_pager": ("unreadable", ""),
    "dropped_option": ("capped", ""),
    "unread_folder": ("capped", "some of its folders or pages could not be read"),
    "cut_list": ("capped", ""),
    "uneven_list": ("capped", "its pages repeat or skip records"),
    "refused_list": ("capped", "it lists nothing for a query with too many matches"),
    "broken_list": ("errors", "a list could not be read to its end"),
    "larger_total": ("capped", ""),
    "larger_count": ("capped", ""),
}
"""The first that applies is told. One without words here brings its own."""
_BEYOND_A_TOTAL: tuple[DoubtKind, ...] = ("untried_choice", "dropped_option", "larger_total", "own_fault")
"""A source's own count settles every doubt but these, since it may count only a part, or what was lost here."""
_HALTS: dict[FailureKind, StopReason] = {
    "throttled": "throttled",
    "robots": "robots",
    "login": "login",
    "captcha": "captcha",
    "terms": "terms",
    "form_gone": "form_gone",
    "needs_browser": "needs_browser",
    "ignores_query": "ignores_query",
    "not_rendered": "unfinished",
    "own_fault": "unreadable",
    "recipe": "unreadable",
    "handed_over": "same_records",
}


class Doubt(NamedTuple):
    kind: DoubtKind
    detail: str = ""


class Evidence(NamedTuple):
    """All that decides how a harvest has ended."""

    records: int = 0
    """Those that it has listed, and that the other forms of its database have."""
    proof: Proof | None = None
    doubts: Sequence[Doubt] = ()
    scope: Scope = "all"
    is_asking: bool = False
    """Whether it has lists left to read."""
    pause: float = 0.0
    """The seconds for which its site wants to be left alone."""
    halted_by: Failure | None = None
    is_covered: bool = False
    """Whether another route has given all of its records."""
    has_own_records: bool = True
    had_records: bool = False
    """Whether an earlier harvest got any."""
    shows_absence: bool = False
    """Whether a record that it has not listed is proved to be gone: by a total, or by a second whole reading."""
    observations: Observations = Observations()


class Ending(NamedTuple):
    reason: StopReason
    detail: str = ""


def decide(evidence: Evidence) -> Ending:
    """Return the stop reason that the evidence allows, with what it rests on."""
    if evidence.is_covered:
        return Ending("same_records")
    if failure := evidence.halted_by:
        return Ending(_HALTS.get(failure.kind, "errors"), failure.detail)
    if evidence.is_asking:
        is_paused = evidence.pause > limits.WAIT_SECONDS
        return Ending("throttled", f"for {evidence.pause / 60:,.0f} minutes") if is_paused else Ending("unfinished")
    reason, shown_by = PROOFS[evidence.proof] if evidence.proof else (None, "")
    doubts = [doubt for doubt in evidence.doubts if reason != "complete" or doubt.kind in _BEYOND_A_TOTAL]
    if doubts:
        doubt = min(doubts, key=lambda doubt: list(DOUBTS).index(doubt.kind))
        return Ending(DOUBTS[doubt.kind][0], doubt.detail or DOUBTS[doubt.kind][1])
    if not evidence.records:
        return _why_nothing(evidence)
    if not evidence.has_own_records:
        return Ending("same_records")
    if reason is None:
        return Ending("capped", "nothing shows that these are all")
    if evidence.scope != "all":
        return Ending("exhausted", "on the topic" if evidence.scope == "topic" else "for what was asked")
    if reason == "complete" and evidence.observations.may_miss_records:
        return Ending("exhausted", "the query that stands in for everything was read to the end")
    return Ending(reason, shown_by)


def _why_nothing(evidence: Evidence) -> Ending:
    seen = evidence.observations
    if seen.leads_to_forms:
        return Ending("same_records", "it is the first step of a search, and leads to another form")
    if seen.may_need_browser:
        return Ending("needs_browser")
    if seen.unmatched:
        return Ending("unreadable", f"{seen.unmatched} matches nothing")
    if seen.has_only_404s and not seen.says_nothing_found:
        return Ending("errors", "status 404 for every query")
    if evidence.had_records:
        return Ending("errors", "it no longer lists what it listed before")
    if seen.wants_more_fields and not seen.says_nothing_found:
        return Ending("unreadable", "it wants fields filled in for which no value is known")
    return Ending("ignores_query" if seen.unchanged and not seen.says_nothing_found else "no_results")


class Route(NamedTuple):
    """How one source of a database has ended."""

    ending: Ending
    listed: int
    total: int | None


def decide_jointly(routes: Sequence[Route], records: int) -> Ending:
    """Return the ending of a database that has so many records, from those of its sources."""
    is_all = all((route.total or 0) <= records for route in routes)
    unfinished = (ending for ending, _, _ in routes if ending.reason == "unfinished")
    whole = (ending for ending, _, total in routes if is_all and ending.reason == "complete" and total == records)
    dry = (ending for ending, listed, _ in routes if is_all and ending.reason == "exhausted" and listed >= records)
    tried = sorted(routes, key=lambda route: (not route.listed, not route.total))
    lacking = (ending for ending, _, _ in tried if ending.reason not in (*HAS_EVERYTHING, "same_records"))
    partial = (ending for ending, _, _ in routes if ending.reason == "exhausted")
    closed = (ending for ending, _, _ in routes if ending.reason == "robots" and not records)
    return next(
        chain(unfinished, whole, dry, closed, lacking, partial), Ending("exhausted", "each of its forms was read")
    )


def stop_fact(reason: StopReason) -> str:
    """Return what a stop reason says of the source, without its advice for the command line.

    >>> stop_fact("throttled")
    'it asked for a longer pause than a run waits'
    """
    return SOURCE_STOPS[reason].partition(";")[0]


def answer_in_words(records: int, total: int | None, has_more: bool) -> str:
    """Say how much of its answer to a live search a source has given.

    >>> answer_in_words(10, 35, True), answer_in_words(10, None, True), answer_in_words(1, 1, False)
    ('the first 10 of 35 records', 'the first 10 records; it has more', '1 record')
    """
    if not has_more:
        return counted(records, "record")
    if not records:
        return "it has too many matches to list"
    first = f"{records:,} of {total:,} records" if total else f"{counted(records, 'record')}; it has more"
    return f"the first {first}"


def size_in_words(records: int, estimated_total: int | None, reason: StopReason, only_topic: bool = False) -> str:
    """Say how many of a database's records are in.

    >>> size_in_words(1617, 2000, "capped"), size_in_words(60, None, "capped"), size_in_words(1, 1, "complete")
    ('1,617 records of about 2,000, so some 383 are missing', '60 records of an unknown number', '1 record')
    >>> size_in_words(249, 2000, "exhausted", only_topic=True)
    '249 records on the topic, of about 2,000'
    """
    got, missing = counted(records, "record"), (estimated_total or 0) - records
    if only_topic:
        return f"{got} on the topic" + (f", of about {estimated_total:,}" if missing > 0 else "")
    if missing > 0:
        return f"{got} of about {estimated_total:,}, so {'1 is' if missing == 1 else f'some {missing:,} are'} missing"
    return got if not records or reason in HAS_EVERYTHING else f"{got} of an unknown number"
