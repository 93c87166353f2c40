"""Learning an API from a page's requests, and harvesting it without a browser."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import parameters_of, with_parameters
from smartcrawler.forms.rendering import Exchange
from smartcrawler.forms.safety import why_not_a_read
from smartcrawler.harvest.platforms.json import learning
from smartcrawler.harvest.queries.seeds import QuerySeeds
from tests.support.harvesting import HOME, ScriptedHarvest
from tests.support.reading import read
from tests.support.repository import Repository
from tests.support.sites import Visit, as_json

BOOKS = Repository(size=130)
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
TABLE = "<table><thead><tr><th>Number<th>Title<th>Author</table>"


def post(body, path="api/search", kind=JSON):
    return Submission("POST", HOME + path, (body if isinstance(body, str) else json.dumps(body)).encode(), kind)


def by_page(visit):
    """Gives 50 at most, but counts its pages by the size that was asked for."""
    asked = dict(parse_qsl(json.loads(visit.body)["requests"][0]["params"], keep_blank_values=True))
    found, size = BOOKS.matching(asked["query"]), int(asked["hitsPerPage"])
    return {
        "results": [{"hits": found[int(asked["page"]) * size :][: min(size, 50)], "nbHits": len(found)}, {"hits": []}]
    }


def by_cursor(visit):
    asked = json.loads(visit.body)["variables"]
    if asked["first"] > 100:
        return {"errors": [{"message": "first must not exceed 100"}], "data": None}
    found, start = BOOKS.matching(asked["text"]), int(asked.get("from_", "c0")[1:])
    end = start + asked["first"]
    about = {"hasNextPage": end < len(found), "endCursor": f"c{end}"}
    return {
        "data": {
            "books": {
                "edges": [{"node": each} for each in found[start:end]],
                "pageInfo": about,
                "totalCount": len(found),
            }
        }
    }


def by_offset(visit):
    asked = json.loads(visit.body)
    found = BOOKS.matching(asked["query"].get("match", {}).get("all", ""))
    hits = [{"_id": each["id"], "_source": each} for each in found[asked.get("from", 0) :][: min(asked["size"], 40)]]
    return {"hits": {"total": {"value": len(found), "relation": "eq"}, "hits": hits}}


def as_rows(visit):
    found = BOOKS.matching(visit.given["search[value]"])
    rows = [
        [b["id"], f"<a href='/{b['id']}'>{b['title']}</a>", b["creator"]]
        for b in found[int(visit.given["start"]) :][:25]
    ]
    return {"recordsTotal": 130, "recordsFiltered": len(found), "data": rows}


APIS = {
    "encoded twice": (by_page, lambda q: post({"requests": [{"params": urlencode({"query": q, "page": 0, "hitsPerPage": 20})}]})),
    "GraphQL": (by_cursor, lambda q: post({"query": "query B($from_: String) { books(after: $from_) { id } }", "variables": {"text": q, "first": 20}})),
    "query language": (by_offset, lambda q: post({"query": {"match": {"all": q}} if q else {"match_all": {}}, "size": 10})),
    "rows": (as_rows, lambda q: post(urlencode({"draw": 1, "start": 0, "length": 10, "search[value]": q}), kind=FORM)),
}  # fmt: skip


def learned(answer, ask):
    def exchange(query):
        request = ask(query)
        reply = answer(Visit("POST", request.url, {}, request.body.decode(), 0, 0))
        return Exchange(request, {"x-key": "public"}, 200, json.dumps(reply).encode())

    page = read(TABLE, HOME)
    return learning.search_api(page, "zzz", [exchange("zzz")], learning.lists_among([exchange("")], page))


def harvested(answer, form, seeds=None):
    pages = {"/api/search": lambda visit: as_json(answer(visit), 200 if visit.headers["x-key"] == "public" else 401)}
    return ScriptedHarvest(pages, seeds, form=form, details="false").run()


@pytest.mark.parametrize("api", APIS)
def test_an_api_is_read_to_its_end_with_its_headers(api):
    harvest = harvested(APIS[api][0], learned(*APIS[api]))

    assert harvest.outcome == (130, "complete", 130)
    assert {record.title for record in harvest.records.values()} == {each["title"] for each in BOOKS.matching()}
    assert len(harvest.urls) <= 9


@pytest.mark.parametrize(
    "refusal",
    [
        "Argument 'first' cannot be higher than 65.",
        "Requesting 1000 records on the `books` connection exceeds the `first` limit of 65 records.",
        "first must be between 1 and 65",
    ],
)
def test_the_largest_page_that_a_refusal_names_is_asked_for_next(refusal):
    def strict(visit):
        is_too_large = json.loads(visit.body)["variables"]["first"] > 65
        return {"errors": [{"message": refusal}], "data": None} if is_too_large else by_cursor(visit)

    harvest = harvested(strict, learned(*APIS["GraphQL"]))

    assert harvest.outcome == (130, "complete", 130)
    assert len(harvest.urls) == 1 + 2 + 2  # the refusal, the pages, and two words that find no more


@pytest.mark.parametrize("has_cursor", [False, True])
@pytest.mark.parametrize("requests", [1, 2, 3])
def test_a_run_that_ends_while_the_second_page_is_guessed_at_loses_nothing(has_cursor, requests):
    def listed(visit):
        start = int(visit.given.get("after" if has_cursor else "start", 0))
        token = {"next_token": str(start + 50)} if has_cursor and start < 100 else {}
        return as_json({"total": 130, "results": BOOKS.matching()[start : start + 50]} | token)

    first = ScriptedHarvest({"/api": listed}, endpoint="api", details="false").run(requests)
    second = ScriptedHarvest({"/api": listed}, endpoint="api", details="false").resuming(first).run()

    assert (len(second.live_records()), second.outcome[1]) == (130, "complete")


def test_a_cap_that_is_stated_as_the_total_is_passed_by_words():
    def capped(visit):
        found = BOOKS.matching(json.loads(visit.body)["q"])[:100]
        return {"hits": found, "totalHits": len(found)}

    harvest = harvested(capped, learned(capped, lambda q: post({"q": q, "limit": 20})))

    assert harvest.outcome == (130, "exhausted", 130)


@pytest.mark.parametrize("about", [{"last_page": 13}, {}])
def test_a_page_past_the_end_is_no_cap(about):
    def answer(visit):
        asked = json.loads(visit.body)
        return {"data": BOOKS.matching(asked["q"])[10 * asked["page"] - 10 :][:10]} | (about if not asked["q"] else {})

    pages = {"/api/search": lambda v: as_json(answer(v), 200 if answer(v)["data"] or '"page":1,' in v.body else 404)}

    harvest = ScriptedHarvest(pages, form=learned(answer, lambda q: post({"page": 1, "q": q, "size": 10}))).run()

    assert harvest.outcome == (130, "exhausted", 130)


def test_a_query_stays_text_inside_the_sites_own_expression():
    bodies = []

    def answer(visit):
        bodies.append(json.loads(visit.body)["filter"])
        return {"items": []}

    harvested(
        answer,
        learned(answer, lambda q: post({"filter": f"has('{q}')"})),
        QuerySeeds("", ["a') or ('b"], only_given=True),
    )

    assert bodies[-1] == "has('a or b')"


@pytest.mark.parametrize(
    "sent",
    [
        *(ask("owl") for _, ask in APIS.values()),
        post('{"index": "a"}\n{"size": 10}\n', "books/_msearch"),
        post({"q": "", "page": 1}, "api/specimens"),
        post({"filters": {}}, "api/events/search"),
        post("action=load_results&paged=2", "wp-admin/admin-ajax.php", FORM),
        post({"query": '{ books(q: "mutation") { id } }'}, "graphql"),
    ],
)
def test_a_search_or_a_list_may_be_posted(sent):
    assert why_not_a_read(sent) is None


@pytest.mark.parametrize(
    "sent",
    [
        post({"query": "mutation { search(q: 1) { id } }", "variables": {"q": "owl", "page": 1}}),
        post({"query": "# a list\nmutation List { touch }"}, "graphql"),
        post([{"query": "{ books { id } }"}, {"query": "mutation { touch }"}], "graphql"),
        post({"query": "query A { books { id } } mutation B { touch }", "operationName": "B"}, "graphql"),
        post({"query": "{ incrementViews }"}, "graphql"),
        post('{"query": "\\u006dutation { touch }", "variables": {"page": 1}}', "api/search"),
        post({"operationName": "Search", "extensions": {"persistedQuery": {"sha256Hash": "a"}}}, "graphql"),
        Submission("GET", HOME + "graphql?" + urlencode({"query": "mutation { touch }"})),
        Submission("GET", HOME + "api/counter?page=1"),
        Submission("PUT", HOME + "api/search", b'{"q": "owl"}', JSON),
        *(post({"q": "owl", "page": 1}, path) for path in ("api/search/log", "api/saved-search", "search/history", "api/views", "1/events", "track", "searches/_doc", "api/holds", "search/export")),
        post({"event": "search", "query": "owl", "page": 1}, "api/e"),
        post({"q": "owl"}, "api/t"),
        post({"page": "/search", "q": "owl"}, "api/p"),
        post("action=save_search&q=owl&paged=1", "wp-admin/admin-ajax.php", FORM),
        post({"q": "owl", "email": "a@b.test"}),
    ],
)  # fmt: skip
def test_nothing_else_is(sent):
    assert why_not_a_read(sent)


DOCUMENTS = st.recursive(
    st.integers(0, 99) | st.text(max_size=8) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1, max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(DOCUMENTS, st.text(max_size=12))
def test_setting_a_parameter_leaves_the_others(document, text):
    request = post({"rest": document, "q": "owl"})

    changed = json.loads(with_parameters(request, {"/q": text}).body)

    assert changed == {"rest": document, "q": text}
    assert with_parameters(request, {}) == request
    assert parameters_of(request)["/q"] == "owl"
