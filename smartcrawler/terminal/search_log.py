"""The search log as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from smartcrawler.harvest.stopping import size_in_words, stop_fact
from smartcrawler.messages import as_sentence, counted
from smartcrawler.pages.text import clean

Data = dict[str, Any]

_MAX_QUERIES = 25  # that are shown for a database
_MARKUP = re.compile(r"[\\`*\[\]<>|~!#]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)")
_SCOPES = {"all": "all of its records", "topic": "the records on the topic", "question": "the answers to a question"}
_TERMS = {
    "keyword": "Keyword",
    "also": "Other terms",
    "exclude": "Excluded terms",
    "strike": "Struck terms",
    "about": "Description",
}
_FOUND = {"synonyms": "Synonyms from Wikidata", "narrower": "Narrower terms", "learned": "Terms learned from sites"}


def as_markdown(log: Data) -> str:
    return "\n\n".join(_blocks(log))


def _blocks(log: Data) -> Iterator[str]:
    terms, records = log["terms"], log["records"]
    versions = " and ".join(sorted({run["version"] for run in log["runs"]}) or [log["version"]])
    first, last = ((log[name] or "")[:10] for name in ("first_run", "last_run"))
    yield f"# Search log: {_text(terms['keyword'])}"
    when = f"on {first}" if first == last else f"from {first} to {last}"
    yield f"Searched with SmartCrawler {versions} {when} (UTC)."
    known = terms | log["found_terms"]
    given = ((label, known[name]) for name, label in (_TERMS | _FOUND).items() if known[name])
    yield "\n".join(f"- {label}: {_text(x if isinstance(x, str) else ', '.join(x))}" for label, x in given)

    yield "## Finding the databases"
    queries = [(each["provider"], each["kind"], each["query"], each["hits"]) for each in log["providers"]]
    yield (
        _table(("Provider", "Kind", "Query", "Hits"), queries) or "No provider was asked. The commands name the seeds."
    )

    yield "## Databases"
    for database in log["databases"]:
        yield from _database(database)
    yield from [] if log["databases"] else ["None was found."]

    if unsearched := [(each["address"], as_sentence(each["why"])) for each in log["unsearched"]]:
        yield from ("## Addresses that gave no database", _table(("Address", "Why"), unsearched))
    yield "## Rejected sites"
    rejected = [(each["site"], each["note"] or "", each["records"]) for each in log["rejected_sites"]]
    yield _table(("Site", "Note", "Collected records left out"), rejected) or "None."

    yield "## Records"
    yield (
        f"{counted(records['collected'], 'record was', 'records were')} collected. SmartCrawler {log['version']} finds"
        f" {counted(records['copies_removed'], 'copy', 'copies')} among them, by identifiers and then by title,"
        f" creators and year. Removing those leaves {records['left']:,}."
    )

    yield "## Runs"
    runs = [
        (x["started_at"][:16].replace("T", " "), x["spider"], x["requests"], x["records"], x["outcome"])
        for x in log["runs"]
    ]
    yield _table(("Started (UTC)", "Spider", "Requests", "Records concerned", "Outcome"), runs) or "None."

    yield "## Commands that repeat it"
    yield "\n".join(f"    {clean(command)}" for command in log["commands"])


def _database(row: Data) -> Iterator[str]:
    yield f"### {_text(row['title'])}"
    route = "its search form" if row["protocol"] == "html" else row["protocol"]
    facts = [
        f"Address: {row['search_url']}",
        f"Read through: {route}" + f", on {row['platform']}" * bool(row["platform"]),
    ]
    if not row["stop_reason"]:
        facts.append("Its records were not collected.")
    else:
        size = size_in_words(row["records"], row["estimated_total"], row["stop_reason"], row["scope"] == "topic")
        size = (
            f"{counted(row['records'], 'record')}, which were all when it was last read"
            if row["was_complete"]
            else size
        )
        ending = stop_fact(row["stop_reason"]) + f" ({row['detail']})" * bool(row["detail"])
        fill = ", ".join(f"{name}={value}" for name, value in row["fill"].items())
        facts += [f"Asked for: {_SCOPES.get(row['scope'], 'nothing')}", f"Collected: {size}"]
        facts += [f"Last read: {row['harvested_at'][:10]}"] if row["harvested_at"] else []
        facts += [f"{'Last update' if row['was_complete'] else 'Ending'}: {row['stop_reason']}. {as_sentence(ending)}"]
        facts += (
            [f"Question: {fill}, with {counted(row['answers'] or 0, 'answer')}. {as_sentence(row['filtering'])}"]
            if fill
            else []
        )
    yield "\n".join(f"- {_text(fact)}" for fact in facts)
    shown = [(_query(each), each["listed"]) for each in row["queries"][:_MAX_QUERIES]]
    yield from filter(None, [_table(("Query sent", "Records listed"), shown)])
    if rest := row["queries"][_MAX_QUERIES:]:
        yield f"The log in JSON has {counted(len(rest), 'more query', 'more queries')}."


def _query(asked: Data) -> str:
    parts = [asked["query"], *(f"{name}={value}" for name, value in asked["values"].items() if value), asked["list"]]
    return ", ".join(filter(None, parts)) or "(everything)"


def _table(header: Sequence[str], rows: Sequence[Iterable[Any]]) -> str:
    lines = [
        header,
        ["---"] * len(header),
        *([f"{x:,}" if isinstance(x, int) else _text(x) for x in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _text(text: str) -> str:
    """Escape what Markdown would take for markup.

    >>> print(_text("[Owls](http://a.org) | <b>site_locator"))
    \\[Owls\\](http://a.org) \\| \\<b\\>site_locator
    """
    return _MARKUP.sub(r"\\\g<0>", clean(text))
