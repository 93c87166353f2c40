"""Whether source ranking puts a spam source below honest ones, and whether mirrors gain anything."""

import random

from smartcrawler.ranking.source_rank import rank_sources

TRIALS, THINGS = 200, 2000


def trial(chance: random.Random) -> tuple[bool, float]:
    popularity = [1 / rank**0.7 for rank in range(1, THINGS + 1)]

    def sample(size: int) -> set[str]:
        return set(map(str, chance.choices(range(THINGS), popularity, k=size)))

    honest = {f"honest {n}": sample(chance.randint(100, 800)) for n in range(8)}
    spam = sample(100) | {f"advert {n}" for n in range(600)}
    alone = rank_sources(honest | {"spam": spam})
    mirrors = {f"spam {n}": set(chance.sample(sorted(spam), len(spam) - 10)) for n in range(5)}
    mirrored = rank_sources(honest | {"spam": spam} | mirrors)
    return alone["spam"] < min(map(alone.get, honest)), sum(mirrored[name] for name in ("spam", *mirrors)) / alone[
        "spam"
    ]


if __name__ == "__main__":
    is_last, gains = zip(*(trial(random.Random(seed)) for seed in range(TRIALS)), strict=True)
    print(
        f"spam ranked last in {sum(is_last)} of {TRIALS} trials; with five mirrors it has at most {max(gains):.2f} times its share"
    )
