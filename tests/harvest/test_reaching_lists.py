"""What stands between a form and its list."""

import secrets

import pytest

from tests.support.herbarium import GENERA, harvested, listed, matching, next_link, paged, select, site
from tests.support.sites import SEARCH_FORM, page

SOILS = ("chalk", "clay", "peat", "sand", "loam")


def in_cell(genus, soil):
    return [n for n in matching(genus) if SOILS[n % 5] == soil]


@pytest.mark.parametrize(("prompt", "attributes"), [("Choose", "required"), ("Choose", ""), (None, "")])
def test_every_combination_of_selects_that_divide_the_source_is_asked(prompt, attributes):
    selects = select("genus", GENERA, prompt, attributes) + select("soil", SOILS, prompt, attributes)

    def results(visit):
        pair = visit.given["genus"], visit.given["soil"]
        return listed(in_cell(*pair)) if all(pair) else "<p>Please choose a genus and a soil.</p>"

    harvest = harvested(site(results, f'<form action="/search">{selects}<button>Search</button></form>'))

    assert harvest.outcome == (45, "exhausted", 45)


def test_a_select_that_is_set_from_the_start_does_not_hide_the_rest():
    def results(visit):
        found = in_cell(visit.given["q"], visit.given["soil"])
        return f"<p>{len(found)} results</p>{listed(found)}"

    form = SEARCH_FORM.replace("<button", f"{select('soil', SOILS)}<button")

    assert harvested(site(results, form)).outcome == (45, "exhausted", 45)


def test_a_select_is_filled_in_when_the_reply_demands_it():
    def results(visit):
        query, soil = visit.given["q"], visit.given["soil"]
        if not soil:
            return "<p>The soil is required.</p>"
        return listed(in_cell(query, soil)) if len(query) > 3 else "<p>Enter at least 4 characters.</p>"

    form = SEARCH_FORM.replace("<button", f"{select('soil', SOILS, 'Any')}<button")

    assert harvested(site(results, form)).outcome == (45, "capped", None)  # nothing rules out a fourth genus


def test_choices_that_depend_on_an_earlier_one_are_followed():
    def form(soils=()):
        second = select("soil", soils, "Choose", "" if soils else "disabled")
        return f'<form action="/search">{select("genus", GENERA, "Choose", "required")}{second}<button>Search</button></form>'

    def results(visit):
        return listed(in_cell(visit.given["genus"], visit.given["soil"])) if "soil" in visit.given else form(SOILS)

    assert harvested(site(results, form())).outcome == (45, "exhausted", 45)


def test_required_years_get_the_widest_range():
    def results(visit):
        first, last = int(visit.given["year_from"]), int(visit.given["year_to"])
        return listed([n for n in matching(visit.given["q"]) if first <= 1900 + n <= last])

    form = SEARCH_FORM.replace("<button", "<input name=year_from required><input name=year_to required><button")

    assert harvested(site(results, form)).outcome[0] == 45


def test_a_query_with_too_many_matches_is_narrowed():
    def results(visit):
        soil, found = visit.given["soil"], matching(visit.given["q"])
        found = [n for n in found if soil in ("", SOILS[n % 5])]
        tips = "<p>Too many matches.</p><ul><li>Give a genus<li>Choose a soil<li>Or do both</ul>"
        return tips if len(found) > 12 else listed(found)

    harvest = harvested(site(results, SEARCH_FORM.replace("<button", f"{select('soil', SOILS, 'Any')}<button")))

    assert sorted(record.url for record in harvest.records.values()) == sorted(
        f"http://museum.test/sheet/{n}" for n in range(45)
    )


def test_a_first_step_leads_to_a_form_for_each_choice():
    def second_step(visit):
        hints = "".join(f"<div class=row><p>Give {n} letters or more of the genus</p></div>" for n in range(3))
        return page(
            "Step 2", hints + SEARCH_FORM.replace(">", f"><input type=hidden name=db value={visit.given['db']}>", 1)
        )

    radios = "".join(f"<input type=radio name=db value={soil} {'checked' * (soil == 'chalk')}>" for soil in SOILS)
    pages = site(lambda visit: listed(in_cell(visit.given["q"], visit.given["db"])))
    pages |= {"/": f"<form method=post action=/step>{radios}<button>Search</button></form>", "/step": second_step}

    first = harvested(pages)

    assert first.outcome == (0, "same_records", None)
    assert [harvested(pages, form=form).outcome for form in first.forms] == [(9, "exhausted", 9)] * 5


def test_a_used_token_is_noticed_though_its_page_has_status_200():
    tokens, pages = set(), paged(next_link)
    results = pages["/search"]

    def home(visit):
        tokens.add(token := f"1{secrets.token_hex(12)}")
        return page("Herbarium", SEARCH_FORM.replace(">", f"><input type=hidden name=t value={token}>", 1))

    def guarded(visit):
        is_valid = "p" in visit.given or visit.given["t"] in tokens
        tokens.discard(visit.given.get("t"))
        return results(visit) if is_valid else page("Herbarium", "<p>Die Sitzung ist abgelaufen.</p>")

    assert harvested(pages | {"/": home, "/search": guarded}).outcome == (45, "complete", 45)


@pytest.mark.parametrize(
    "way",
    [
        '<iframe src="/banner"></iframe><iframe src="/list?q={q}"></iframe>',
        '<meta http-equiv="refresh" content="1; url=/list?q={q}"><p>Searching</p>',
        '<p>{n} records found.</p><form action="/list"><input type=hidden name=q value="{q}"><button>Show them</button></form>',
    ],
    ids=["frame", "reload", "count"],
)
def test_a_list_is_reached_behind_another_page(way):
    def results(visit):
        count = len(matching(query := visit.given["q"]))
        return way.format(q=query, n=count) if count or "{n}" not in way else listed([])

    pages = site(results) | {"/list": lambda visit: page("List", listed(matching(visit.given["q"])))}

    assert harvested(pages).outcome[0] == 45


def test_a_pause_that_is_asked_for_with_status_200_is_kept():
    pages, refusals = paged(next_link), iter(["<p>Demasiadas consultas. Espere 3 segundos.</p>"])
    results = pages["/search"]
    pages["/search"] = lambda visit: (visit.given.get("p") == "3" and next(refusals, None)) or results(visit)

    harvest = harvested(pages)

    assert (harvest.outcome, harvest.pauses) == ((45, "complete", 45), [3.5])


def test_the_words_of_the_forms_page_lead_to_records_that_share_none_with_the_others():
    harvest = harvested(site(lambda visit: listed(matching(visit.given["q"] or "nothing"))))

    assert len(harvest.records) == 45


@pytest.mark.parametrize("frame", ["<p>Basket: 0 items", "<p class=off>No results"])
@pytest.mark.parametrize("template", [None, "search?q={query}"])
def test_a_frame_that_seems_to_say_nothing_was_found_hides_no_list(frame, template):
    captcha = "<footer><form method=post><input type=email name=m><div class=g-recaptcha></div></form></footer>"

    def results(visit):
        found = matching(visit.given["q"])
        return f"{frame}</p>{listed(found) if found else ''}{captcha}"

    assert harvested(site(results), template=template).outcome == (45, "exhausted", 45)


@pytest.mark.parametrize(
    ("notice", "reason", "pauses"),
    [
        ("Too many requests. Wait 20 seconds.", "throttled", [20.5, 40.5, 80.5, 160.5]),
        ("Down for maintenance", "errors", []),
    ],
)
def test_a_notice_that_reloads_itself_is_no_empty_list(notice, reason, pauses):
    harvest = harvested(
        site(lambda visit: f'<meta http-equiv=refresh content="5; url={visit.target}"><h1>{notice}</h1>')
    )

    assert (harvest.outcome[1], harvest.pauses) == (reason, pauses)
