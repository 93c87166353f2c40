from smartcrawler.forms.model import Submission
from smartcrawler.harvest.listing import URGENT, Failure, ListPage
from smartcrawler.harvest.lists import Lists
from smartcrawler.harvest.paginators import NextPage
from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.queries.topic_picker import TopicPicker
from smartcrawler.harvest.records.id_sets import Numbering
from smartcrawler.harvest.records.record import Total
from smartcrawler.table.metadata import CommonFields
from tests.support.reading import forms_in
from tests.support.sites import SEARCH_FORM, word

NEXT = Submission("GET", "http://a.org/next")


def new_planner(**seeds):
    lists = Lists(lambda: planner.lexicon.records, Numbering(), is_api=False)
    form, seeds = forms_in(SEARCH_FORM)[0], QuerySeeds("bird", **seeds)
    planner = Planner(form, seeds, lists, TopicPicker(form, seeds, CommonFields()))
    planner.lists = lists
    return planner


def answer(planner, rows=0, total=None, has_next=False):
    """Answer the best query with a page of new records, and return that query."""
    page = ListPage(total=total and Total(total), next=NextPage([NEXT] * has_next))
    query, numbers = planner.best()[1], range(planner.lexicon.records, planner.lexicon.records + rows)
    planner.see_records({str(number): f"bird {word(number)} {word(500 + number % 4)}" for number in numbers})
    taken = planner.lists.take(query, NEXT, page, [*map(str, numbers)], rows, retried=False)
    planner.note(taken, page, rows, is_first_list=False)
    return query


def test_the_users_queries_go_first_then_the_keyword_and_the_empty_query():
    planner = new_planner(queries=["owl", "Bird", "tern"])

    assert planner.best()[0] == URGENT
    assert [answer(planner).query for _ in range(4)] == ["owl", "Bird", "tern", ""]
    assert planner.best()[1].origin == "starter"


def test_an_uncapped_list_is_paged_to_its_end_before_any_word():
    planner = new_planner()
    answer(planner)

    assert [answer(planner, 10, 50, has_next=page < 5).query for page in range(1, 6)] == [""] * 5
    assert planner.lists.cap is None


def test_a_list_that_ends_short_of_its_total_shows_a_cap_and_words_follow():
    planner = new_planner()
    answer(planner, 20, total=300)
    answer(planner)

    assert planner.lists.cap == 20
    assert planner.lexicon.knows(planner.best()[1].query)


def test_for_the_topic_alone_every_query_keeps_the_keyword():
    planner = new_planner(only_topic=True)

    asked = [answer(planner, 20, total=300).query for _ in range(5)]

    assert all(query.split()[0] == "bird" for query in asked)
    assert len(set(asked)) == 5


def test_a_query_that_is_set_aside_is_not_offered_again():
    planner = new_planner()
    planner.lists.fail(planner.best()[1], Failure("broken"), lambda is_first: None)

    assert planner.best()[1].query == ""


def test_a_past_search_is_sent_only_once_a_record_has_all_its_words():
    planner = new_planner(searches=["my diagnosis", "grey heron"])
    answer(planner), answer(planner)
    assert planner.best()[1].origin == "starter"

    planner.see_records({"1": "A grey heron"})

    asked = [answer(planner).query for _ in range(3)]
    assert sorted(asked) == ["grey", "grey heron", "heron"]
