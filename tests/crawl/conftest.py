import pytest

from smartcrawler.crawl.slots import Slots
from tests.crawl.parts import Pacing, TopicStore


@pytest.fixture
def pacing():
    return Pacing()


@pytest.fixture
def slots(pacing):
    return Slots(pacing)


@pytest.fixture
def store(database):
    return TopicStore(database)
