"""Prints a preview."""

from collections.abc import Iterator
from typing import Any

from smartcrawler.messages import as_sentence, counted, duration
from smartcrawler.table.columns import is_flat_list, joined, spread
from smartcrawler.terminal.screen import Screen

_MAX_FIELDS = 30  # that are named
_MAX_VALUES = 8  # that are shown of a record
_MAX_VALUE_CHARS = 100


def show_preview(screen: Screen, entries: list[dict[str, Any]]) -> None:
    for entry in entries:
        screen.heading(" ".join(filter(None, [entry["title"], f"({entry['site']})"])))
        for text in _facts(entry):
            screen.line(f"  {text}")
        for number, record in enumerate(entry["sample"], 1):
            screen.line()
            screen.line(f"  {number}. {record['title']}")
            for text in (record["url"], *_values(record)):
                screen.line(f"     {text}", "dim")
        screen.heading("A recipe to start from, for SMARTCRAWLER_RECIPES")
        for text in entry["recipe"].splitlines():
            screen.line(text.expandtabs())


def _facts(entry: dict[str, Any]) -> Iterator[str]:
    kind = "A database" if entry["role"] == "database" else "A search of the site's pages"
    software = f" on {entry['platform']}" if entry["platform"] else ""
    yield f"{kind}{software}, read by {entry['protocol']} at {entry['url']}"
    yield from map(as_sentence, entry["problems"])
    if entry["requests"] is not None:
        yield from [f"It has {counted(entry['estimated_total'], 'record')}."] if entry["estimated_total"] else ()
        yield f"Collecting it takes about {_cost(entry['requests'], entry['seconds'])}."
        if entry["requests"] > entry["requests_without_pages"] + len(entry["sample"]):
            brief = _cost(entry["requests_without_pages"], entry["seconds_without_pages"])
            yield f"Without the records' own pages (-a details=false), it takes about {brief}."
    elif entry["sample"]:
        yield "It does not say how many records it has, so the time to collect it is not known."
    if fields := entry["fields"]:
        more = f" and {len(fields) - _MAX_FIELDS:,} more" * (len(fields) > _MAX_FIELDS)
        yield f"Fields: {', '.join(fields[:_MAX_FIELDS])}{more}"


def _cost(requests: int, seconds: int) -> str:
    return f"{counted(requests, 'request')} and {duration(seconds)}"


def _values(record: dict[str, Any]) -> Iterator[str]:
    cells = ((name, value) for name, value in spread(record["data"]).items() if value not in ("", None, []))
    values = [f"{name}: {joined(value) if is_flat_list(value) else value}" for name, value in cells]
    for text in values[:_MAX_VALUES] or [record["text"]]:
        text = " ".join(text.split())
        yield text if len(text) <= _MAX_VALUE_CHARS else f"{text[:_MAX_VALUE_CHARS]}…"
    if len(values) > _MAX_VALUES:
        yield f"and {counted(len(values) - _MAX_VALUES, 'more value')}"
