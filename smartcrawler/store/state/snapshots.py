"""Snapshots of a frontier, which spare a resumed crawl the replay of its journal.

A snapshot only saves time. One that other code or other options have made is passed over, so its format is free
to change.
"""

import hashlib
import json
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from sqlalchemy import select

from smartcrawler.compat import zstd
from smartcrawler.pages.duplicates import IdleParameters, SeenPages
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address
from smartcrawler.providers.base import Query
from smartcrawler.ranking.assessor import Assessor
from smartcrawler.ranking.events import Candidate, Sighting
from smartcrawler.ranking.explorer import Explorer
from smartcrawler.ranking.frontier import Frontier, SiteQueue
from smartcrawler.ranking.learner import Learner
from smartcrawler.ranking.link_ranker import LinkRanker
from smartcrawler.ranking.link_tree import LinkTree
from smartcrawler.ranking.locator import Articles, Locator
from smartcrawler.ranking.queries import QueryPlanner
from smartcrawler.ranking.site import Evidence, Exploration, Site
from smartcrawler.ranking.site_forms import SiteForm, SiteForms
from smartcrawler.ranking.site_ranker import SiteRanker
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import snapshots
from smartcrawler.store.state.object_graph import decode_graph, encode_graph
from smartcrawler.topic.meaning import Closeness, Embedding, Kin, Meaning, TopicEmbedding
from smartcrawler.topic.sample import Text
from smartcrawler.topic.vocabulary import Vocabulary

_SNAPSHOT_CLASSES = (
    *(Locator, QueryPlanner, Query, Articles, SiteRanker, Learner, Vocabulary, Text, SiteQueue, Site, Evidence),
    *(Explorer, LinkRanker, Exploration, LinkTree, Candidate, Link, Address, IdleParameters, SeenPages),
    *(SiteForms, SiteForm, Sighting, Assessor, Meaning, TopicEmbedding, Embedding, Closeness, Kin),
)
_SNAPSHOT_PACKAGES = ("languages", "pages", "providers", "ranking", "topic")  # which define those classes


class Snapshot(NamedTuple):
    frontier: dict[str, Any]
    """The result of Frontier.state()."""
    seen: SeenPages
    applied: dict[int, int]
    """The number of the last event that it includes, for each run."""


def signature_of(frontier: Frontier) -> str:
    """Return a digest of all that a frontier's state depends on, besides its events."""
    keyword, bounds, options, judge = frontier.settings
    topic = [keyword.text, asdict(keyword.description), [term.text for term in keyword.terms], keyword.found.narrower]
    parts = [_code_digest(), topic, asdict(bounds), asdict(options), type(judge).__qualname__]
    return hashlib.blake2b(json.dumps(parts, default=sorted).encode(), digest_size=16).hexdigest()


def encode_snapshot(snapshot: Snapshot, frontier: Frontier) -> bytes:
    graph = encode_graph(snapshot, (Snapshot, *_SNAPSHOT_CLASSES), frontier.settings)
    return zstd.compress(json.dumps(graph, separators=(",", ":"), check_circular=False).encode(), 1)


def decode_snapshot(content: bytes, frontier: Frontier) -> Snapshot | None:
    """Return the stored snapshot, or None if it is damaged."""
    try:
        snapshot = decode_graph(json.loads(zstd.decompress(content)), (Snapshot, *_SNAPSHOT_CLASSES), frontier.settings)
    except (zstd.ZstdError, LookupError, TypeError, ValueError, AttributeError):
        return None
    return snapshot if isinstance(snapshot, Snapshot) else None


def load_snapshot(database: Database, chain: int, frontier: Frontier) -> Snapshot | None:
    """Return the chain's snapshot, if it has one that fits this frontier."""
    fits = (snapshots.c.chain == chain, snapshots.c.signature == signature_of(frontier))
    with database.reading() as connection:
        content = connection.scalar(select(snapshots.c.state).where(*fits))
    return decode_snapshot(content, frontier) if content else None


@cache
def _code_digest() -> str:
    """Return a digest of the classes' source. A snapshot holds private attributes, so any edit makes it stale."""
    digest = hashlib.blake2b()
    for package in _SNAPSHOT_PACKAGES:
        for file in sorted((files("smartcrawler") / package).iterdir(), key=lambda file: file.name):
            if file.name.endswith((".py", ".json", ".toml")):
                digest.update(file.read_bytes())
    return digest.hexdigest()
