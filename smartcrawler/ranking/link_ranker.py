"""Ranking a site's links by their path, anchor and surrounding text."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any
from urllib.parse import unquote

from smartcrawler.forms.wording import SEARCH_WORDS
from smartcrawler.languages import wording
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.words import content_words, name_words, stem, words
from smartcrawler.ranking.events import Candidate
from smartcrawler.ranking.learner import Learner
from smartcrawler.topic.keyword import Keyword

# What a person who reads several languages would guess before any learning.
_CUES = {
    "collection": re.compile(wording("link_to_collection")),
    "search": SEARCH_WORDS,
    "housekeeping": re.compile(wording("link_to_housekeeping")),
    "directory": re.compile(wording("link_to_directory")),
}
_DATED = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
# The priors are log odds. They and the numbers below are set by hand against the harvest benchmark.
_FORM_PRIORS = {
    "bias": -3.0,
    "cue:search": 2.5,
    "cue:collection": 1.5,
    "cue:housekeeping": -1.5,
    "dated": -1.5,
    "query": -0.5,
    "anchor-words:5": -0.7,
    "kind:frame": 1.5,
    "kind:refresh": 4.0,
    "kind:opensearch": 4.0,
    "kind:endpoint": 4.0,
    "kind:guess": 2.5,
    "kind:listed": -0.5,
    "guessed": -1.5,
    "depth:4": -1.0,
}
_NEW_SITES_PRIORS = {"bias": -2.5, "cue:directory": 2.5, "cue:housekeeping": -1.0, "from-centre": 0.7, "guessed": -2.0}
_FORM_VARIANCE = 0.2  # of the prior weights: the larger, the faster they are unlearned
_NEW_SITES_VARIANCE = 0.3
_CREDIT_DECAY = 0.6  # the share of a link's credit for a form that goes to the link before it
_MAX_CREDITED_LINKS = 4  # on the way to a form
_MAX_PASSED_OVER_LINKS = 30  # unvisited links beside those, which count as failures
_PASSED_OVER_CERTAINTY = 0.5  # the weight of such a failure
_MANY_NEW_SITES = 4  # on one page, which count as a full success

_MAX_ANCHORS = 20_000


def cues_in(*names: list[str]) -> list[str]:
    """Return the cues that anchors or file names match. A long one is a headline, and is ignored."""
    short = [name for name in names if 0 < len(name) < 7]
    # Chinese and Japanese come as overlapping pairs of characters.
    unpaired = ("".join(pair[0] for pair in name) + name[-1][1:] for name in short if not name[0].isascii())
    text = " ".join([*(word for name in short for word in name[:4]), *unpaired])
    return [name for name, cue in _CUES.items() if cue.search(text)]


def promises_form(link: Link) -> bool:
    where = name_words(f"{link.address.site.partition('.')[0]} {unquote(link.address.path)}")
    return not {"search", "collection"}.isdisjoint(cues_in(words(link.anchor), where))


class LinkRanker:
    """Learns which links lead to search forms, and which to pages that name new sites."""

    def __init__(self, keyword: Keyword, *, learns: bool = True) -> None:
        self._keyword = keyword
        self._learns = learns
        self._forms = Learner(_FORM_PRIORS, variance=_FORM_VARIANCE)
        self._new_sites = Learner(_NEW_SITES_PRIORS, variance=_NEW_SITES_VARIANCE)
        self._anchors: Counter[str] = Counter()
        self._anchors_seen = 0

    def candidate_for(self, link: Link, source: Candidate, via: str, *extra: str) -> Candidate:
        """The rated candidate for a link on the page that `source` led to."""
        is_same_view = link.kind in ("frame", "refresh", "parent", "sitemap", *TO_ENDPOINTS)
        candidate = Candidate(
            link.address, link.kind, source.depth if is_same_view else source.depth + 1, via, parent=source
        )
        segments = [segment for segment in unquote(link.address.path).split("/") if segment]
        last = name_words(f"{segments[-1] if segments else ''} {unquote(link.address.query)[:80]}")
        anchor = words(link.anchor)
        said = [stem(word) for word in (*anchor[:6], *last[:6]) if word.isalpha()]
        found = {
            "bias",
            f"kind:{link.kind}",
            f"depth:{min(candidate.depth, 4)}",
            f"segments:{min(len(segments), 4)}",
            *extra,
        }
        found.add(f"anchor-words:{min(len(anchor), 5)}")
        found.update(f"word:{word}" for word in (said if len(anchor) < 5 else ()))
        found.update(f"folder:{stem(word)}" for word in name_words(" ".join(segments[-3:-1]))[:4] if word.isalpha())
        found.update(f"near:{stem(word)}" for word in content_words(link.context)[:4])
        found.update(f"cue:{name}" for name in cues_in(anchor, last))
        flags = {
            "dated": _DATED.search(link.address.key, len(link.address.site)),
            "query": link.address.query,
            "folder": link.address.path.endswith("/"),
            "from-centre": source.centre,
        }
        found.update(name for name, holds in flags.items() if holds)
        if 0 < len(anchor) < 5:
            found.update((f"anchor:{' '.join(anchor)}", f"rarity:{self._rarity(' '.join(anchor))}"))
        candidate.features = tuple(map(sys.intern, sorted(found)))
        candidate.topical = not self._keyword.stems.isdisjoint(said)
        self.rate(candidate)
        return candidate

    def rate(self, candidate: Candidate) -> None:
        candidate.p_form = self._forms.chance(candidate.features)
        candidate.p_new_sites = self._new_sites.chance(candidate.features)

    def learn_failure(self, candidate: Candidate) -> None:
        if self._learns and candidate.features:
            self._forms.learn(candidate.features, 0.0)

    def learn_success(self, candidate: Candidate, waiting: Iterable[Candidate]) -> None:
        """Credit the links that led to a form. Unvisited links from the same pages count as failures."""
        path = [candidate]
        while (parent := path[-1].parent) and parent.features and len(path) < _MAX_CREDITED_LINKS:
            path.append(parent)
        if self._learns and candidate.features:
            pages = {step.parent for step in path}
            for other in islice((other for other in waiting if other.parent in pages), _MAX_PASSED_OVER_LINKS):
                self._forms.learn(other.features, 0.0, _PASSED_OVER_CERTAINTY)
            for clicks, step in enumerate(path):
                self._forms.learn(step.features, _CREDIT_DECAY**clicks)

    def learn_new_sites(self, candidate: Candidate, new_sites: int) -> None:
        if self._learns and candidate.features:
            self._new_sites.learn(candidate.features, min(new_sites / _MANY_NEW_SITES, 1.0))

    def export(self) -> dict[str, Any]:
        anchors = {"counts": dict(self._anchors.most_common(_MAX_ANCHORS // 10)), "seen": self._anchors_seen}
        return {"forms": self._forms.export(), "reach": self._new_sites.export(), "anchors": anchors}

    def adopt(self, learned: dict[str, Any]) -> None:
        self._forms.adopt(learned["forms"])
        self._new_sites.adopt(learned["reach"])
        self._anchors, self._anchors_seen = Counter(learned["anchors"]["counts"]), learned["anchors"]["seen"]

    def _rarity(self, anchor: str) -> int:
        """Count an anchor, and grade its rarity from 0 to 6. One that every site has names no site's own collection."""
        if len(self._anchors) > _MAX_ANCHORS:
            self._anchors = Counter(dict(self._anchors.most_common(_MAX_ANCHORS // 2)))
        self._anchors[anchor] += 1
        self._anchors_seen += 1
        return min(int(math.log(self._anchors_seen / self._anchors[anchor] + 1, 3)), 6)
