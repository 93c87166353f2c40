"""The records in a JSON reply, as a scripted search box gets it."""

import json
from collections.abc import Iterator
from typing import Any

from smartcrawler.pages.urls import Address, resolve
from smartcrawler.surfacing.html.fields import flattened
from smartcrawler.surfacing.html.rows import Result

_DEPTH = 4


def read_json(content: bytes, url: str) -> tuple[list[Result], int | None, Address | None] | None:
    """Its records, their stated total and the next page; None if it is not JSON."""
    try:
        reply = json.loads(content)
    except (ValueError, RecursionError):
        return None
    results = [_result(flattened(thing), url) for thing in max(_lists(reply, _DEPTH), key=len, default=[])]
    about = reply if isinstance(reply, dict) else {}
    total = _first(about, int, "total", "count", "total_count", "totalResults", "numFound")
    following = _first(about, str, "next_url", "next")
    return (results, total, resolve(following, url) if following and ("/" in following or "?" in following) else None)


def reports_error(content: bytes) -> bool:
    """
    >>> reports_error(b'{"error": "timeout"}'), reports_error(b'{"errors": [], "items": []}')
    (True, False)
    """
    reply = json.loads(content)
    return isinstance(reply, dict) and bool(reply.get("error") or reply.get("errors"))


def _lists(value: Any, depth: int) -> Iterator[list[dict[str, Any]]]:
    if isinstance(value, list):
        yield [member for member in value if isinstance(member, dict)]
    elif isinstance(value, dict) and depth:
        for member in value.values():
            yield from _lists(member, depth - 1)


def _result(data: dict[str, Any], base: str) -> Result:
    texts = [value for value in data.values() if isinstance(value, str)]
    link = _first(data, str, "url", "link", "href", "permalink", "uri")
    title = _first(data, str, "title", "name", "label") or next(iter(texts), "")
    return Result(
        resolve(link, base) if link else None, title[:300], " ".join(text for text in texts if text != link), data
    )


def _first(thing: dict[str, Any], kind: type, *names: str) -> Any:
    return next((thing[name] for name in names if type(thing.get(name)) is kind), None)
