"""How a topic was searched, with what PRISMA-S asks a methods section to report."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, func, select

from smartcrawler import __version__
from smartcrawler.items import timestamp
from smartcrawler.pages.urls import without_keys
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.progress import StoredProgress, list_from_json
from smartcrawler.store.db.schema import feed_records, forms, queries, sites
from smartcrawler.store.state.journal import answers_naming
from smartcrawler.store.state.runs import Run, runs_of
from smartcrawler.store.state.topics import Topic, description_of, keyword_of
from smartcrawler.store.views.addresses import fruitless_addresses, why_fruitless
from smartcrawler.store.views.databases import database_details
from smartcrawler.store.views.records import RecordTable
from smartcrawler.store.views.report import other_terms
from smartcrawler.store.views.rows import Selection
from smartcrawler.table.question import Question

Data = dict[str, Any]

_OF_A_DATABASE = (
    "title site search_url protocol platform records estimated_total stop_reason detail was_complete harvested_at"
)
_FUTILE = ("bad_input", "nothing_to_do")
_FIRST_RELEASE = "0.1.0"  # which did not store its version with a run


def search_log(database: Database, topic: Topic) -> Data:
    runs = [run for run in reversed(runs_of(database, topic.id)) if run.outcome not in _FUTILE]
    terms = {"keyword": topic.keyword} | asdict(description_of(database, topic.id))
    counts = RecordTable(database, topic, Selection(), Question(merge=True)).counts()
    collected, rows = sum(each["records"] for each in counts["databases"]), database_details(database, topic)
    with database.reading() as connection:
        vetted = select(sites.c.site, sites.c.verdict, sites.c.note, sites.c.vetted_at).order_by(sites.c.site)
        verdicts = connection.execute(vetted.where(sites.c.topic == topic.id, sites.c.verdict.is_not(None))).all()
        asked = _asked(connection, topic, {run.id: run for run in runs})
        chain = feed_records.c.chain
        in_chains = select(chain, func.count()).where(chain.in_([run.id for run in runs])).group_by(chain)
        given = dict(connection.execute(in_chains).all())
        providers = list(_providers(connection, topic))
    rows = [row if row["protocol"] == "html" else row | {"search_url": row["action"]} for row in rows]
    fruitless = fruitless_addresses(database, topic)
    searched = (row for row in rows if row["verdict"] != "rejected" and (row["is_wanted"] or row["stop_reason"]))
    return {
        "version": __version__,
        "terms": {name: list(value) if isinstance(value, tuple) else value for name, value in terms.items()},
        "found_terms": other_terms(keyword_of(database, topic)),
        "first_run": timestamp(runs[0].started_at) if runs else None,
        "last_run": timestamp(runs[-1].started_at) if runs else None,
        "providers": providers,
        "databases": [{name: row[name] for name in _OF_A_DATABASE.split()} | asked[row["form_id"]] for row in searched],
        "unsearched": [
            {"address": x["address"], "why": why_fruitless(x)} for x in fruitless if x["verdict"] != "rejected"
        ],
        "rejected_sites": [
            {
                "site": each.site,
                "note": each.note,
                "records": sum(x["records"] or 0 for x in rows if x["site"] == each.site),
            }
            for each in verdicts
            if each.verdict == "rejected"
        ],
        "records": {"collected": collected, "copies_removed": collected - counts["total"], "left": counts["total"]},
        "runs": [_run_row(run, terms) | {"records": given.get(run.chain, 0)} for run in runs],
        "commands": _commands(runs, terms, verdicts),
    }


def _providers(connection: Connection, topic: Topic) -> Iterator[Data]:
    """Yield each query that a provider has answered, with the different addresses that it gave."""
    hits = defaultdict[tuple[str, str, str], set[str]](set)
    for answer in answers_naming(connection, topic.id, ""):
        hits[answer.query[:3]].update(hit.url for hit in answer.hits)
    for (provider, kind, text), urls in sorted(hits.items(), key=lambda each: each[0][0]):
        yield {"provider": provider, "kind": kind, "query": text, "hits": len(urls)}


def _asked(connection: Connection, topic: Topic, runs: dict[int, Run]) -> dict[str, Data]:
    """Return what each database was asked in its last whole harvest and its last question, by any of its routes."""
    found: defaultdict[str, Data] = defaultdict(
        lambda: {"scope": None, "fill": {}, "filtering": "", "answers": None, "queries": []}
    )
    of_topic = select(forms.c.key, forms.c.progress).where(forms.c.topic == topic.id, forms.c.progress.is_not(None))
    for key, progress in connection.execute(of_topic).all():
        stored = StoredProgress.from_json(progress)
        for harvest in filter(None, (stored.whole, stored.question)):
            own, given = (
                found[harvest.progress.same_as or key],
                runs[harvest.run].arguments if harvest.run in runs else {},
            )
            is_whole = harvest is stored.whole
            fill = {} if is_whole else given.get("fill", {})
            scope = "topic" if harvest.progress.only_topic else "all" if is_whole else "question"
            own |= {"scope": own["scope"] or scope} | (
                {"fill": fill, "filtering": harvest.asked.in_words(), "answers": harvest.records} if fill else {}
            )
            sent = select(queries.c.listing).where(queries.c.topic == topic.id, queries.c.form == key)
            lists = map(list_from_json, connection.scalars(sent.where(queries.c.harvest == harvest.number)))
            own["queries"] += (
                {
                    "query": each.query,
                    "values": each.values | {name: fill[name] for name in harvest.asked.by_site if name in fill},
                    "list": without_keys(each.target),
                    "listed": each.rows,
                }
                for each in sorted(lists, key=lambda each: (-each.rows, each.query))
            )
    return found


def _run_row(run: Run, terms: Data) -> Data:
    row = {
        "started_at": timestamp(run.started_at),
        "version": run.call.get("version", _FIRST_RELEASE),
        "spider": run.spider,
    }
    return row | {"requests": run.requests, "outcome": run.status, "command": _command(run, terms)}


def _command(run: Run, terms: Data) -> str:
    given = run.call.get("arguments") or {"max_requests": run.max_requests, "seeds": run.arguments.get("seeds")}
    if run.role != "download":  # a run that locates keeps the terms that it had, and any other has the topic's
        own = run.arguments if run.role in ("locate", "explore") else terms
        given = given | {name: own.get(name) for name in ("also", "exclude", "strike", "about")}
    given = {"keyword": terms["keyword"]} | {name: value for name, value in given.items() if name != "keyword"}
    words, before = ["smartcrawler", "crawl", run.spider], ""
    if any("," in query for query in given.get("queries", ())):  # which only a file can give
        before = shlex.join(["printf", r"%s\n", "query", *given["queries"]]) + " > queries.txt && "
        given["queries"] = "queries.txt"
    for name, value in given.items():
        words += ["-a", f"{name}={_as_argument(name, value)}"] if value not in (None, "", [], (), {}) else []
    for name, value in run.call.get("settings", {}).items():
        words += ["-s", f"{name}={'none' if value is None else value}"]
    return before + shlex.join(words)


def _as_argument(name: str, value: Any) -> str:
    """Write a stored argument as it is typed.

    >>> _as_argument("fill", {"publisher": "A & B", "year": "..1899"}), _as_argument("queries", ["owl", "gull"])
    ('publisher=A %26 B&year=..1899', 'owl,gull')
    """
    if isinstance(value, dict):
        return "&".join("=".join(x.replace("%", "%25").replace("&", "%26") for x in pair) for pair in value.items())
    if isinstance(value, list | tuple):
        return {"where": "&", "seeds": " "}.get(name, ",").join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _commands(runs: list[Run], terms: Data, verdicts: Any) -> list[str]:
    """Return the commands in the order in which they were given. A verdict needs a crawl before it."""
    keyword, first = terms["keyword"], runs[0].started_at if runs else 0.0
    steps = [(run.started_at, _command(run, terms)) for run in runs]
    for each in verdicts:
        note = ["--note", each.note] if each.note else []
        words = ["smartcrawler", "vet", keyword, f"--{each.verdict.removesuffix('ed')}", each.site, *note]
        steps.append((max(each.vetted_at or 0.0, first), shlex.join(words)))
    in_order = (command for _, command in sorted(steps, key=lambda step: step[0]))
    ordered = [command for command, _ in groupby(in_order)]
    return [*ordered, shlex.join(["smartcrawler", "export", keyword, "--merge", "-O", "records.xlsx"])]
