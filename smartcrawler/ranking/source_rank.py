"""Ranking sources by agreement, after SourceRank (Balakrishnan and Kambhampati, 2011)."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from itertools import combinations

from smartcrawler.pages.words import stem, words

_MIN_MIRROR_SHARE = 0.9  # the share of common answers from which two sources are mirrors; guessed
_DAMPING = 0.85  # PageRank's usual value
_ITERATIONS = 50  # of the random walk


def title_key(title: str) -> str:
    """Reduce a title to its sorted stems, so that two sources' titles for one thing compare equal.

    >>> title_key("Heron, Grey") == title_key("grey herons")
    True
    """
    return " ".join(sorted(map(stem, words(title))))


def rank_sources(answers: Mapping[str, Set[str]]) -> dict[str, float]:
    """Each source's share of a random walk over endorsements. Mirrors count as one, and only the first has a share."""
    families = _mirror_families(answers)
    merged = {name: set().union(*(answers[member] for member in members)) for name, members in families.items()}
    # A source endorses another by the share of the other's answers that it gives too, so padding does not pay.
    links: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for (first, second), shared in _overlaps(merged).items():
        links[first][second] = shared / len(merged[second])
        links[second][first] = shared / len(merged[first])
    shares = dict.fromkeys(merged, 1 / max(len(merged), 1))
    for _ in range(_ITERATIONS):
        passed = dict.fromkeys(merged, 0.0)
        for source, endorsed in links.items():
            # Weak agreement passes on little; the rest of the share goes to all alike.
            scale = _DAMPING * shares[source] / max(sum(endorsed.values()), 1.0)
            for other, weight in endorsed.items():
                passed[other] += scale * weight
        rest = 1 - sum(passed.values())
        shares = {name: share + rest / len(merged) for name, share in passed.items()}
    return {name: round(shares.get(name, 0.0), 6) for name in answers}


def _mirror_families(answers: Mapping[str, Set[str]]) -> dict[str, list[str]]:
    families = {name: [name] for name in answers if answers[name]}
    head = {name: name for name in families}
    for (first, second), shared in _overlaps(answers).items():
        if shared >= _MIN_MIRROR_SHARE * max(len(answers[first]), len(answers[second])) and head[first] != head[second]:
            joining = families.pop(head[second])
            families[head[first]] += joining
            head |= dict.fromkeys(joining, head[first])
    return families


def _overlaps(answers: Mapping[str, Set[str]]) -> Counter[tuple[str, str]]:
    holders = defaultdict(list)
    for name in sorted(answers):
        for answer in answers[name]:
            holders[answer].append(name)
    return Counter(pair for names in holders.values() for pair in combinations(names, 2))
