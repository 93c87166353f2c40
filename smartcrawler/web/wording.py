"""The page's words for what is stored as a code."""

from typing import Any

from smartcrawler.harvest.platforms.registry import platforms
from smartcrawler.harvest.stopping import SOURCE_STOPS, StopReason, stop_fact
from smartcrawler.messages import as_sentence

Data = dict[str, Any]

TOPIC_LABELS = {
    "keyword": "Topic",
    "also": "Other terms",
    "exclude": "Leave out",
    "strike": "Do not search for",
    "about": "In a sentence",
    "like": "Good examples",
    "seeds": "Start from",
    "max_requests": "Budget",
}
"""The boxes of the form that starts a crawl, by their arguments."""

_IF_MISSED = "If it missed a search page, crawl again and start from that."
_WORDS: dict[str, dict[str | None, str]] = {
    "spider": {
        "site_locator": "Finding databases",
        "in_site": "Exploring sites",
        "surface": "Collecting records",
        "refresh": "Refreshing",
        "download": "Downloading files",
    },
    "role": {"database": "database", "site_search": "site search", None: ""},
    "route": {"html": "form", **{name: platform.title for name, platform in platforms().items()}},
    "found_by": {"seed": "you", "search": "a search", "backlink": "a reverse search", "link": "a link"},
    "status": {
        "queued": "waiting its turn",
        "rejected": "off the topic",
        "blocked": "closed to crawlers",
        "failed": "not reached",
    },
    "stop_rule": {
        "max_pages": "The crawl read as many of its pages as it may. A higher max_pages reads more.",
        "max_depth": "Its other pages lie deeper than the crawl may go. A higher max_depth reaches them.",
        "nothing_new": f"The crawl left when its pages showed nothing new. {_IF_MISSED}",
        "no_links": f"The crawl followed every link that looked useful. {_IF_MISSED}",
        "failures": "The crawl left after several failures in a row. Crawl again later.",
        "challenges": "The crawl left because of its bot challenges, which only a person may pass.",
    },
}
_OWN_QUERIES = "give queries of your own on its site's page"
_NEXT_STEPS: dict[StopReason, str] = {
    "capped": f"to reach the rest, {_OWN_QUERIES}",
    "ignores_query": _OWN_QUERIES,
    "no_results": _OWN_QUERIES,
    "unfinished": "collect again to go on",
    "throttled": "collect again later",
    "errors": "collect again later",
    "needs_browser": "install Chromium, and collect again",
}


def in_words(code: str | None, kind: str) -> str:
    return _WORDS[kind].get(code, code or "")


def run_label(run: Data) -> str:
    """Return a run's state in a word or two. One that finished with trouble, such as reading nothing, has "ended"."""
    if run["state"] != "finished":
        return str(run["state"])
    return "budget spent" if run["outcome"] == "max_requests" else "ended" if run["has_trouble"] else "finished"


def may_resume(run: Data) -> bool:
    may_pass = ("unreachable", "offline", "nothing_read", "crashed", "store_failed")
    return run["state"] == "stopped" or run["outcome"] in ("max_requests", *may_pass)


def completeness(database: Data) -> str:
    """Say in a few words whether all of a database's records are in."""
    if database["is_being_harvested"]:
        return "collecting"
    if not database["stop_reason"]:
        return "not collected"
    if database["retired"]:
        return "no, some retired"
    if database["is_only_asked"]:
        return "only your queries"
    return {"complete": "yes", "exhausted": "no sign of more"}.get(database["stop_reason"], "no")


def harvest_sentence(database: Data) -> str:
    """Return a database's stop_detail, with the next step as it is taken on the page, not on the command line."""
    reason, said = database["stop_reason"], database["stop_detail"]
    if reason in _NEXT_STEPS:
        said = said.replace(SOURCE_STOPS[reason], f"{stop_fact(reason)}; {_NEXT_STEPS[reason]}")
    return as_sentence(said if reason else "its records have not been collected")
