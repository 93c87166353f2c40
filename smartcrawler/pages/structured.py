"""The JSON-LD in a page."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from smartcrawler.pages.page import Page


def json_ld(page: Page, *, nested: bool = False) -> Iterator[dict[str, Any]]:
    """The things that the page describes, and optionally the things inside them. Broken blocks are skipped."""
    waiting: deque[Any] = deque()
    for script in page.document.css('script[type*="ld+json" i]'):
        try:
            waiting.append(json.loads(script.text(), strict=False))
        except (ValueError, RecursionError):
            continue
    while waiting:
        value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, dict):
            yield value
            waiting.extend(value.values() if nested else [value.get("@graph"), value.get("mainEntity")])
