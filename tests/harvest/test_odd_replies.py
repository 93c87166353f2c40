"""No reply of an endpoint breaks its source, or keeps it asking for ever."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smartcrawler.harvest.platforms.registry import describe
from tests.support.harvesting import HOME, ScriptedHarvest, as_reply
from tests.support.repository import DESCRIPTIONS, Repository
from tests.support.sites import Visit, reply_of

ODD_TEXTS = ["", " ", "-1", "0", "²", "9" * 5000, "1e999", "http://[", "//", "{x}", "%", "0001-01-01T00:00+09:00", "ü"]
ODD_VALUES = [*ODD_TEXTS, None, True, -1, 1.5, 10**30, [], [None], [[]], ["a"], {}, {"a": None}, [{}], "\ud800"]


def with_odd_value(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.8:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_odd_value(value[key], random)
        return value
    return json.loads(json.dumps(random.choice(ODD_VALUES)))


def spoiled(reply, random):
    if reply.body.startswith(("{", "[")):
        headers = {name: random.choice([value, value, *ODD_TEXTS[:6]]) for name, value in reply.headers.items()}
        body = json.dumps(with_odd_value(json.loads(reply.body), random))
        return replace(reply, body=body, headers=headers | {"Content-Type": "application/json"})
    part = random.choice(list(re.finditer(r'(?<=>)[^<]+|(?<==")[^"]+|<(\w+)[^>]*>.*?</\1>', reply.body)))
    return replace(reply, body=reply.body[: part.start()] + random.choice(ODD_TEXTS) + reply.body[part.end() :])


@pytest.mark.parametrize("protocol", DESCRIPTIONS)
@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_spoiled_lists(protocol, random):
    pages = Repository(size=12, page_size=5).pages()
    harvest = ScriptedHarvest(pages, endpoint=DESCRIPTIONS[protocol], details="false")
    harvest.pages = {"*": lambda visit: spoiled(reply_of(pages, visit), random)}

    assert len(harvest.run().urls) < 1000
    json.dumps(
        [[each.url, each.title, each.text, each.data] for each in harvest.records.values()],
        ensure_ascii=False,
        allow_nan=False,
    ).encode()


@pytest.mark.parametrize("protocol", DESCRIPTIONS)
@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_spoiled_descriptions(protocol, random):
    pages, url = Repository(size=3).pages(), HOME + DESCRIPTIONS[protocol]
    reply = spoiled(reply_of(pages, Visit("GET", url, {}, "", 0, 0)), random)

    described = describe(as_reply(url, reply), HOME, "")

    for form in described.forms if described else ():
        assert len(ScriptedHarvest(pages, form=form, details="false").run().urls) < 1000
