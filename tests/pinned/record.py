"""Records what the pinned tests expect. Run it after a change that is meant to alter the order of requests:

python -m tests.pinned.record
"""

import json
import lzma
from pathlib import Path

from smartcrawler.store.state.journal import encode_event
from tests.support import model_web
from tests.support.harvesting import requested_urls
from tests.support.webs import KINDS, Catalogue

JOURNAL, QUERIES = Path(__file__).with_name("journal.jsonl.xz"), Path(__file__).with_name("queries.json")


class SortedCatalogue(Catalogue):
    """Its form has a select that narrows the list."""

    def __init__(self, **options):
        choices = "".join(f"<option>{kind}" for kind in ("", *KINDS))
        form = f'<form action="/search"><input type=search name=q><select name=kind>{choices}</select><button>Search</button></form>'
        super().__init__(form=form, **options)

    def results(self, visit):
        if visit.given.get("q"):
            visit.target = visit.target.replace("&kind=", "+")
        return super().results(visit)


SOURCES = {
    "whole list": (Catalogue(), {}),
    "capped": (Catalogue(size=120, cap=20), {}),
    "capped, with a select": (SortedCatalogue(size=120, cap=20), {}),
    "own queries and names": (Catalogue(size=60, cap=10), {"queries": ["owl", "dodo"], "entities": ["tern"]}),
    "only the topic": (Catalogue(size=60, cap=20), {"only_topic": True}),
    "empty": (Catalogue(size=0), {}),
}


def surfaced(name):
    catalogue, seeds = SOURCES[name]
    urls, stop_reason = requested_urls(catalogue.pages, **seeds)
    return {"requests": " ".join(url.partition("?")[2] or url for url in urls), "stop_reason": stop_reason}


if __name__ == "__main__":
    events = model_web.crawl(model_web.new_frontier(), 500)
    JOURNAL.write_bytes(lzma.compress("\n".join(json.dumps(encode_event(event)) for event in events).encode()))
    QUERIES.write_text(json.dumps({name: surfaced(name) for name in SOURCES}, indent=2) + "\n")
