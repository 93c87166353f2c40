"""The changes that refresh catches beside a round robin with the same budget.

Pages change at rates spread evenly on a log scale, from three times a round to once in a thousand rounds.
"""

import math
import random
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.project import Project
from tests.support.sites import Reply, Site, page, word

PAGES, VISITS, ROUNDS, DAY = 200, 20, 40, 86_400


def main() -> None:
    chance = random.Random(1)
    rates = {f"/{word(n)}": 10 ** chance.uniform(-3, 0.5) for n in range(PAGES)}
    versions = dict.fromkeys(rates, 0)

    def answer(visit):
        tag = f'"{versions[visit.path]}"'
        text = page(visit.path, f"<p>The bird {word(versions[visit.path])} of {visit.path[1:]}x.</p>")
        return Reply("", 304) if visit.headers.get("if-none-match") == tag else Reply(text, headers={"ETag": tag})

    site = Site("127.0.0.1", {"/": page("Home", "", *rates), "*": answer})
    seen = {"refresh": dict(versions), "round robin": dict(versions)}
    caught, in_turn = dict.fromkeys(seen, 0), cycle(rates)
    with TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.crawl("in_site", seeds=site.url, max_pages=PAGES + 1)
        for _ in range(ROUNDS):
            for path, rate in rates.items():
                versions[path] += chance.random() > math.exp(-rate)
            project.sql(f"UPDATE pages SET fetched_at = fetched_at - {DAY}")
            site.log.clear()
            project.crawl("refresh", max_requests=VISITS + 1)  # and robots.txt
            for name, paths in (("refresh", site.paths), ("round robin", islice(in_turn, VISITS))):
                for path in filter(versions.__contains__, paths):
                    caught[name] += seen[name][path] != versions[path]
                    seen[name][path] = versions[path]
    print(caught, f"ratio {caught['refresh'] / caught['round robin']:.2f}")


if __name__ == "__main__":
    main()
