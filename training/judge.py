"""Train the judge on crawls of the simulated web, and write its weights: python -m training.judge [NAME...]

Where a crawl goes depends on the weights that it starts with, so a second training differs a little from the first.
"""

import json
import sys
from functools import cache
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.dry_run import PROVIDER, DryRun
from benchmarks.simulation import in_parallel, web_of
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.options.config import DEFAULT_MODEL
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.topic.interpreter import Interpreter
from smartcrawler.topic.judges import VocabularyJudge, features
from smartcrawler.topic.keyword import Keyword

WEIGHTS = Path(__file__).parent.parent / "smartcrawler/topic/weights.json"
CREDIT = (
    "Trained on a simulated web made of Wikispeedia (West, Pineau and Precup, 2009), "
    "whose text and categories are by Wikipedia's contributors."
)
MODELS = {"words": None, "words and meaning": DEFAULT_MODEL}
PROFILE, SEEDS, BUDGET = "tuning", (4, 5), 2000
COST_OF_A_MISS = 3  # beside that of a wrong site, which a user can see and reject


def examples(model: str | None, seed: int, number: int) -> list[tuple[dict[str, float], bool]]:
    """The features of each site that a crawl has read, and whether it is in the topic's category."""
    web = web_of(seed, PROFILE)
    topic = web.profile.topics[number]
    keyword = Keyword(topic.keyword)
    frontier = Frontier(keyword, Bounds(probes=True), LocatorOptions([PROVIDER]), VocabularyJudge())
    DryRun(web, frontier, Interpreter(keyword, encoder_of(model)) if model else None).crawl(BUDGET)
    assessor = frontier.locator.assessor
    read = [(site, web.sites[site.name]) for site in frontier.sites.values() if site.text]
    return [
        (features(assessor.sample_of(site, site.text), assessor.vocabulary), truth.article.within(topic.category))
        for site, truth in read
        if not truth.centre and (not model or (site.text.closeness and site.citers))
    ]


@cache
def encoder_of(model: str) -> Encoder:
    encoder = Encoder(model)
    encoder.embed = cache(encoder.embed)
    return encoder


def train(model: str | None) -> dict[str, float]:
    jobs = [(model, seed, number) for seed in SEEDS for number in range(len(web_of(seed, PROFILE).profile.topics))]
    found, labels = zip(*(example for crawl in in_parallel(examples, jobs) for example in crawl), strict=True)
    vectoriser = DictVectorizer()
    regression = LogisticRegression(C=10, max_iter=1000, fit_intercept=False, class_weight={True: COST_OF_A_MISS})
    regression.fit(vectoriser.fit_transform(found), labels)
    return dict(zip(vectoriser.feature_names_, regression.coef_[0].round(2).tolist(), strict=True))


if __name__ == "__main__":
    weights = json.loads(WEIGHTS.read_text(encoding="utf-8")) | {"credit": CREDIT}
    weights |= {name: train(MODELS[name]) for name in sys.argv[1:] or MODELS}
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
