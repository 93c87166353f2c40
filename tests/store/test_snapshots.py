import json
from collections import Counter, deque
from dataclasses import dataclass

import pytest

from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.urls import Address, locate
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.store.state.object_graph import decode_graph, encode_graph
from smartcrawler.store.state.snapshots import Snapshot, decode_snapshot, encode_snapshot, signature_of
from tests.pinned.test_pinned import recorded_events, requests_of
from tests.support import model_web


@dataclass(eq=False)
class Node:
    value: object
    next: object = None


def restored(frontier):
    content, copy = encode_snapshot(Snapshot(frontier.state(), SeenPages(), {}), frontier), model_web.new_frontier()
    copy.restore(decode_snapshot(content, copy).frontier)
    return copy


@pytest.mark.parametrize("cut", [1, 40, 333])
def test_a_restored_frontier_goes_on_as_the_live_one_did(cut):
    live = model_web.new_frontier()
    model_web.crawl(live, cut)

    assert requests_of(model_web.crawl(restored(live), 500 - cut)) == requests_of(recorded_events()[cut:])


def test_what_was_in_flight_or_given_up_is_offered_again():
    def offered(frontier):
        taken = []
        while best := model_web.best_work(frontier, lambda name: not any(isinstance(w, tuple) for w in taken)):
            frontier.take(best[1])
            taken.append(best[1])
        return taken

    def named(taken):
        return {work if isinstance(work, tuple) else work.address.url for work in taken}

    live = model_web.new_frontier()
    model_web.crawl(live, 3)
    in_flight = offered(live)
    live.drop(next(work for work in in_flight if not isinstance(work, tuple)))

    assert len(in_flight) > 5
    assert named(offered(restored(live))) == named(in_flight)


def test_other_options_give_another_signature():
    keyword, bounds, options, judge = (frontier := model_web.new_frontier()).settings

    assert signature_of(frontier) == signature_of(Frontier(keyword, bounds, options, judge))
    assert signature_of(frontier) != signature_of(Frontier(keyword, Bounds(max_depth=9), options, judge))


def test_a_graph_keeps_its_types_its_sharing_and_its_cycles():
    given, value = object(), {("a", 1): Counter("aab"), 2: [deque([None]), {1.5}, locate("http://a.org/"), "\ud800"]}
    first = Node(value)
    chain = [Node(given) for _ in range(5000)]
    for node, following in zip([first, *chain], [*chain, first], strict=True):
        node.next = following
    classes = [Node, Address]

    node = copy = decode_graph(json.loads(json.dumps(encode_graph(first, classes, [given]))), classes, [given])

    assert repr(copy.value) == repr(value)
    for _ in chain:
        node = node.next
        assert node.value is given
    assert node.next is copy


def test_only_listed_classes_are_written_or_built():
    with pytest.raises(TypeError, match="Node"):
        encode_graph(Node(1), [])
    with pytest.raises(LookupError, match="Node"):
        decode_graph(encode_graph(Node(1), [Node]), [])
