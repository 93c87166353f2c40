import pytest

from smartcrawler.ranking.source_rank import rank_sources
from smartcrawler.topic.keyword import RELEVANT_SCORE, Keyword
from smartcrawler.topic.similar import closest_keyword
from tests.support.sites import word

FILLER = " ".join(map(word, range(300)))


@pytest.mark.parametrize(
    ("keyword", "text", "count"),
    [
        ("bird", "Bird, BIRD's bird-song; birds, blackbird", 3),
        ("sea bird", "sea-bird, sea  bird, seabird", 2),
        ("C++", "C++ and c++, not C", 2),
        ("Vögel", "VÖGEL vo\u0308gel vogel", 2),
        ("鳥", "野鳥と鳥類", 2),
    ],
)
def test_the_similarity_count_is_of_whole_words(keyword, text, count):
    assert Keyword(keyword).count(text) == count


def test_neither_length_nor_repetition_inflates_the_score():
    score = Keyword("bird").score
    about = score("Garden birds", "Birds sing at dawn. A young bird begs for food, and adult birds bring it.")

    assert about > score("", "bird " * 500)
    assert about > RELEVANT_SCORE > score("", f"{FILLER} a bird flew by") > score("", FILLER) == 0


@pytest.mark.parametrize(
    ("term", "keyword"), [("C++ templates", "C++"), ("ornithology", None), ("word", None), ("musik", None)]
)
def test_only_a_similar_term_names_a_crawl(term, keyword):
    assert closest_keyword(term, ["bird", "C++", "C"]) == keyword


def test_agreement_puts_spam_last_and_gives_mirrors_nothing():
    honest = {f"honest {n}": set(map(str, range(20 * n, 20 * n + 100))) for n in range(4)}
    spam = {"a spam site": {*map(str, range(60, 70)), *map(word, range(500))}}

    alone = rank_sources(honest | spam)
    mirrored = rank_sources(honest | spam | {f"mirror {n}": spam["a spam site"] for n in range(5)})

    assert min(alone, key=alone.get) == "a spam site"
    assert sum(share for name, share in mirrored.items() if name not in honest) == pytest.approx(
        alone["a spam site"], abs=1e-4
    )
