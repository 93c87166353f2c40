"""Every entry of every language file has examples, and the code that uses the entry reads them as the file says."""

import re
from functools import partial
from typing import get_args

import pytest

from smartcrawler import languages
from smartcrawler.browser import tab
from smartcrawler.forms import classifier, detection, purpose, ranges, safety, scripted
from smartcrawler.forms.model import Field
from smartcrawler.forms.wording import SEARCH_WORDS, Sense, calls_itself_search, says
from smartcrawler.harvest import discovery, list_pages
from smartcrawler.harvest.platforms.bundled import opds
from smartcrawler.harvest.platforms.html import detours, messages, results, session, template, totals
from smartcrawler.harvest.platforms.html import next_controls as pagers
from smartcrawler.harvest.queries import selects
from smartcrawler.harvest.records import changes
from smartcrawler.harvest.records.record import Total
from smartcrawler.languages import entries_by_language, word_list, wording
from smartcrawler.pages import barriers, notices, traps
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import STOP_WORDS, fold, spelled_out, words
from smartcrawler.ranking.link_ranker import cues_in
from smartcrawler.topic.sample import is_general
from tests.support.reading import read

FILES = entries_by_language()
MEANINGS = {name: entry.get("meaning") for name, entry in FILES["en"].items()}
KEYS = {"pattern", "words", "unless", "list", "examples", "counterexamples"}


def folded(function):
    return lambda text: function(fold(text))


def spelled(function):
    return lambda text: function(spelled_out(text))


def gives(function, expected):
    return lambda text: function(text) == expected


def each(names, reader):
    return dict.fromkeys(names.split(), reader)


def total_in(text):
    return totals.stated_total(read(f"<p>{text}").body, totals.Context(10, has_next=False)).total


def notice_titled(title):
    return notices.notice_on(read(f"<title>{title}</title>"))


def breadth_of(label):
    return classifier.breadth(Field("f7", "text", label))


def refusal_in(text):
    return messages.refusal_in([text])


def pause_in(text):
    return messages.pause_in([text])


def loads_more(label):
    found = pagers.next_controls(read(f'<a href="?p=2">{label}</a>'))
    return bool(found) and not pagers.is_pager_label(label)


def is_only_a_date(text):
    return not traps.Novelty().is_new(locate("http://a.org/"), [text])


def says_out_of(text):
    return totals.rows_on_page([text]) == 10 and total_in(text) == Total(75, "exact")


READERS = {
    "general_catalogue": is_general,
    "challenge": lambda text: barriers.barrier_on(read(f"<p>{text}")) == "challenge",
    "terms": lambda text: barriers.barrier_on(read(f"<h1>{text}</h1><button>I agree</button>")) == "terms",
    "tacit_consent": lambda text: barriers.barrier_on(read(f"<h1>Terms</h1><p>{text}<p><button>Continue</button>")),
    "proceed": lambda text: barriers.barrier_on(
        read(f"<h1>Terms</h1><p>By entering you agree<p><button>{text}</button>")
    ),
    **each("agree yes", barriers.AGREEING_LABEL.fullmatch),
    "outage": gives(notices.notice_in, "outage"),
    "not_found": gives(notices.notice_in, "not_found"),
    "outage_title": gives(notice_titled, "outage"),
    "not_found_title": gives(notice_titled, "not_found"),
    **each("domain for_sale buy this parked", lambda text: notices.is_parked(read(f"<p>{text}", "http://a.org/"))),
    "loading": lambda text: scripted.is_shell(read(f"<a href=/a>Home</a><main>{text}</main>")),
    "stop_words": STOP_WORDS.__contains__,
    "calendar": is_only_a_date,
    "link_to_collection": lambda text: "collection" in cues_in(words(text)),
    "link_to_housekeeping": lambda text: "housekeeping" in cues_in(words(text)),
    "link_to_directory": lambda text: "directory" in cues_in(words(text)),
    "link_to_api_page": discovery._SPEAKS_OF_ENDPOINTS.search,
    "whole_file": folded(list_pages._SAYS_ALL.search),
    "browse_all": folded(detours._BROWSE_ALL.fullmatch),
    "search_cue": SEARCH_WORDS.search,
    "filter_box": tab._SEARCH_BOX_WORDS.search,
    "clear_button": tab._CLEAR_BUTTON_WORDS.search,
    "any_word_box": gives(breadth_of, 2),
    "title_box": gives(breadth_of, 1),
    **each("narrow_box excluding_box", gives(breadth_of, -1)),
    "collection": detection.speaks_of_a_collection,
    "whole_site": spelled(detection._WHOLE_SITE.search),
    "site_setting": lambda text: purpose.is_setting(Field("f7", "select", text, options=["one", "two"])),
    "arrangement": lambda text: purpose.arranges(Field("f7", "select", text)),
    "page_box": lambda text: purpose.is_page_number(Field("f7", "text", text)),
    "include_more": folded(session._INCLUDES_MORE.match),
    "range_end": spelled(ranges._RANGE_END.search),
    "stay_form": spelled(classifier._STAY.search),
    "year_box": spelled(ranges._YEAR.search),
    "select_prompt": selects._PROMPT.fullmatch,
    "message_box": spelled(safety._MESSAGE.search),
    "sender_box": spelled(safety._SENDER.search),
    "personal_box": spelled(safety._PERSONAL.search),
    "email": spelled(safety._MAIL.search),
    "to_me": lambda text: safety._sends_results(Field("f7", "checkbox", text)),
    **each("acts_at_once acted_on", safety._ACTING_LABEL.fullmatch),
    "may_keep_search": gives(safety.meaning_of, "unknown"),
    "not_a_search": lambda text: not calls_itself_search(text),
    "nothing_found": folded(messages.NOTHING_FOUND.search),
    "too_many_results": gives(refusal_in, "too_many"),
    **each("query_too_short minimum characters", gives(refusal_in, "too_short")),
    "missing_input": gives(refusal_in, "incomplete"),
    **each("slow_down wait", pause_in),
    "seconds": gives(pause_in, 2),
    "minutes": gives(pause_in, 120),
    "hours": gives(pause_in, 7200),
    "show_results": folded(detours._SHOW.match),
    "results_frame": detours._CONTENT.search,
    **each("next_page pager_filler", lambda text: pagers.next_controls(read(f'<a href="/more">{text}</a>'))),
    "other_page": pagers.is_pager_label,
    "load_more": loads_more,
    "more": lambda text: pagers.next_controls(read(f"<button>{text}</button>")),
    "more_of_another_kind": lambda text: not pagers.next_controls(read(f"<button>{text}</button>")),
    **each("out_of range_to range_counter", says_out_of),
    **each("hits things found total_suffix total_prefix", gives(total_in, Total(75, "exact"))),
    **each("per per_page not_a_total other_unit page_number", gives(total_in, None)),
    "about": gives(total_in, Total(75, "about")),
    **each("more_than or_more", gives(total_in, Total(75, "at_least"))),
    "list_is_cut": gives(total_in, Total(10, "at_least")),
    "row_control": results._CONTROL.fullmatch,
    "position_of": lambda text: results._LEADING_NUMBER.match(text)[2],
    "position_heading": changes._POSITION.fullmatch,
    "id_heading": results._ID_HEADING.search,
    "no_title": template.NO_TITLE.fullmatch,
    "title_field": folded(template.TITLE_NAME.search),
    "name_field": folded(template._NAME.search),
    "other_field": folded(template._OTHER_NAME.search),
    "opens_record": folded(template.OPENING.search),
    "record_tool": folded(template._TOOL.search),
    **each("feed_of_all feed_books", opds._ALL.fullmatch),
    "feed_by_title": opds._BY_TITLE.search,
    **{f"sense_{sense}": partial(lambda sense, text: says(text, sense), sense) for sense in get_args(Sense)},
}
"""For each entry, what tells whether the crawler reads a text in that way."""


def faults_in(language, entries):
    """Yield what is wrong with a language's file, in words."""
    for name, entry in entries.items():
        where = f"{language}.toml, [{name}]"
        if name not in MEANINGS:
            yield f"{where}: en.toml has no such entry"
        elif unknown := entry.keys() - KEYS - ({"meaning"} if language == "en" else set()):
            yield f"{where}: unknown keys {sorted(unknown)}"
        elif entry.keys() != {"meaning"}:
            yield from (f"{where}: {fault}" for fault in faults_in_entry(name, entry))


def faults_in_entry(name, entry):
    is_list, patterns = "list" in FILES["en"][name], own_patterns(entry)
    if (is_list, not is_list) != ("list" in entry, bool(patterns)):
        yield f"it takes {'a list' if is_list else 'a pattern or words'}, and nothing else"
    if any(pattern.groups or pattern.fullmatch("") for pattern in patterns):
        yield "a pattern has a capturing group or matches the empty text"
    if not entry.get("examples"):
        yield "it has no example"
    listed = [re.compile(re.escape(fold(word).strip("*").replace("-", " "))) for word in entry.get("list", "").split()]
    for text in entry.get("examples", []):
        if not any(pattern.search(fold(text)) for pattern in (*patterns, *listed)):
            yield f"{text!r} has none of this file's wording"
        elif not READERS[name](text):
            yield f"{text!r} is not read in this way"
    yield from (f"{text!r} is read in this way" for text in entry.get("counterexamples", []) if READERS[name](text))


def own_patterns(entry):
    given = (entry[key] for key in ("pattern", "words") if key in entry)
    return [re.compile(value if isinstance(value, str) else "|".join(value), re.I) for value in given]


@pytest.mark.parametrize("language", FILES)
def test_the_crawler_reads_each_example_as_its_file_says(language):
    faults = list(faults_in(language, FILES[language]))

    assert not faults, "\n".join(faults)


def test_every_entry_has_a_meaning_and_a_reader():
    assert {name for name, meaning in MEANINGS.items() if meaning} == READERS.keys() == MEANINGS.keys()


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        ({"next_pgae": {}}, "xx.toml, [next_pgae]: en.toml has no such entry"),
        ({"next_page": {"patern": "next"}}, "unknown keys ['patern']"),
        ({"next_page": {"pattern": "next"}}, "it has no example"),
        ({"next_page": {"pattern": "(next)", "examples": ["Next"]}}, "capturing group"),
        ({"next_page": {"pattern": "next|", "examples": ["Next"]}}, "empty text"),
        ({"next_page": {"list": "next", "examples": ["Next"]}}, "it takes a pattern or words"),
        ({"next_page": {"pattern": "sekva", "examples": ["Next"]}}, "none of this file's wording"),
        ({"next_page": {"pattern": "next", "examples": ["Next of kin"]}}, "is not read in this way"),
    ],
)
def test_a_faulty_file_is_told_what_is_wrong(entries, fault):
    [found] = faults_in("xx", entries)

    assert fault in found


@pytest.mark.parametrize("load", [wording, word_list])
def test_an_unknown_entry_is_an_error_and_not_a_pattern_that_matches_anything(load):
    with pytest.raises(KeyError, match="next_pgae"):
        load("next_pgae")


def test_a_new_language_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "en.toml").write_text("[next_page]\npattern = 'next'")
    (tmp_path / "eo.toml").write_text("[next_page]\nwords = ['sekva', 'pluen']")
    monkeypatch.setattr(languages, "files", lambda package: tmp_path)
    monkeypatch.setattr(languages, "entries_by_language", entries_by_language.__wrapped__)

    assert re.findall(wording("next_page"), "next sekva sekvanta pluen") == ["next", "sekva", "pluen"]
