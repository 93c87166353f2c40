"""The page's words for what is stored as a code."""

import re
from typing import Any

from smartcrawler.harvest.platforms.registry import profiles
from smartcrawler.harvest.stopping import SOURCE_STOPS, StopReason, stop_fact
from smartcrawler.messages import as_sentence
from smartcrawler.store.views.addresses import why_fruitless
from smartcrawler.table.conditions import DATA, Condition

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
ADDRESS_LABELS = {"keyword": "Name", "seeds": "Addresses", "scope": "Records"}
"""Those of the form that collects from addresses."""
SIGNS = {
    "~": "has the words",
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}

_IF_MISSED = "If it missed a search page, crawl again and start from that."
_WORDS: dict[str, dict[str | None, str]] = {
    "spider": {
        "site_locator": "Finding databases",
        "in_site": "Exploring sites",
        "surface": "Collecting records",
        "refresh": "Updating",
        "download": "Fetching files",
    },
    "role": {"database": "database", "site_search": "site search", None: ""},
    "protocol": {"html": "search form", **{name: profile.title for name, profile in profiles().items()}},
    "found_by": {"seed": "you", "search": "a search", "backlink": "a reverse search", "link": "a link"},
    "status": {
        None: "not read yet",
        "queued": "not read yet",
        "explored": "read",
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
_OWN_QUERIES = "give queries of your own on the page of its site, and collect again"
_ASK_OWNER = "Ask its owner for an export of the records."
_LOG_IN = (
    "If you have an account, log in with your browser and put its cookie or your key into a credentials file."
    " Start the server with SMARTCRAWLER_CREDENTIALS naming that file, and collect again."
)
_ACCEPT = (
    "Read them in your browser. If you accept them, put the cookie that you then get into a credentials file."
    " Start the server with SMARTCRAWLER_CREDENTIALS naming that file, and collect again."
)
_ROBOTS = (
    "Ask its owner for an export, or for consent to collect it."
    " With the owner's consent, a recipe in SMARTCRAWLER_RECIPES can name the paths that are permitted."
)
_NEXT_STEPS: dict[StopReason, str] = {
    "capped": f"To reach the rest, {_OWN_QUERIES}.",
    "ignores_query": as_sentence(_OWN_QUERIES),
    "no_results": as_sentence(_OWN_QUERIES),
    "unfinished": "Collect it again to go on.",
    "throttled": "Collect it again later to go on.",
    "errors": "Collect it again later.",
    "needs_browser": "Install Chromium with 'playwright install chromium', and collect again.",
    "login": _LOG_IN,
    "terms": _ACCEPT,
    "captcha": _ASK_OWNER,
    "robots": _ROBOTS,
    "unreadable": "Tick it and look first. That gives a recipe to correct and to name in SMARTCRAWLER_RECIPES.",
    "form_gone": "Find its new search page, and add that address.",
}
_BARRIER_STEPS = {"challenge": _ASK_OWNER, "terms": _ACCEPT}


def in_words(code: str | None, kind: str) -> str:
    return _WORDS[kind].get(code, code or "")


def run_label(run: Data) -> str:
    """Return a run's state in a word or two. One that finished with trouble, such as reading nothing, has "ended"."""
    if run["is_silent"]:
        return "silent"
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
    if database["was_complete"]:
        return "yes, but its update failed"
    if database["is_only_asked"]:
        return "only your queries"
    return {"complete": "yes", "exhausted": "no sign of more"}.get(database["stop_reason"], "no")


def harvest_sentence(database: Data) -> str:
    """Return a database's stop_detail, without its advice for the command line."""
    if reason := database["stop_reason"]:
        return as_sentence(database["stop_detail"].replace(SOURCE_STOPS[reason], stop_fact(reason)))
    return (
        "Its robots.txt forbids its queries."
        if database["allowed"] is False
        else "Its records have not been collected."
    )


def next_step(database: Data) -> str:
    """Say what the user can do about the records that a database lacks. That is nothing if it lacks none."""
    reason = database["stop_reason"] or ("robots" if database["allowed"] is False else None)
    if database.get("is_being_harvested"):
        return ""
    if reason in _NEXT_STEPS:
        return _NEXT_STEPS[reason]
    return "Collect it again later to read those pages." if database["unread"] else ""


def is_lacking(database: Data) -> bool:
    """Whether it has been collected, and has not given all that it has."""
    return bool(database["stop_reason"] and next_step(database)) and not database["was_complete"]


def database_title(database: Data) -> str:
    return ": ".join(filter(None, (database["title"], database.get("name"))))


def software(database: Data) -> str:
    """Name a database's software, or else the way in which it is read."""
    return in_words(database["platform"] or database["protocol"], "protocol")


def site_status(site: Data) -> str:
    """A robots.txt that cannot be read keeps the crawler out too, but is no wish of the site."""
    if site["status"] == "queued" and site["pages"]:
        return "partly read"
    is_closed = site["status"] != "blocked" or not site["detail"].startswith("robots.txt answers")
    return in_words(site["status"] if is_closed else "failed", "status")


def why_no_database(site: Data) -> str:
    """Say why a site has given no database, and what the user can do."""
    return f"{as_sentence(why_fruitless(site))} {_step_for(site)}".strip()


def _step_for(site: Data) -> str:
    detail = site["detail"]
    if site["verdict"] == "rejected":
        return "Undo that to collect it."
    if site["barrier"]:
        return _BARRIER_STEPS[site["barrier"]]
    if "robots.txt forbids" in detail:
        return _ROBOTS
    if site.get("has_login") or re.match(r"status 40[13]", detail):
        return _LOG_IN
    if site["pages"]:
        return "Give the address of its search page, its list or its API."
    return "Check the address, and try again later." if detail and site_status(site) == "not reached" else ""


def column_label(name: str) -> str:
    """Return a column's heading.

    >>> column_label("published_in"), column_label("data.wing.mm")
    ('Published in', 'wing.mm')
    """
    return name.removeprefix(DATA) if name.startswith(DATA) else name.replace("_", " ").capitalize()


def as_condition(name: str, sign: str, value: object) -> str:
    return str(Condition(name, sign, str(value)))


_OF_DATABASES = (completeness, harvest_sentence, next_step, database_title, software)
FILTERS = {
    each.__name__: each for each in (*_OF_DATABASES, in_words, run_label, site_status, why_no_database, column_label)
}
