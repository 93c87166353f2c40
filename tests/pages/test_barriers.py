import pytest

from smartcrawler.forms.safety import acts
from smartcrawler.pages.barriers import barrier_on
from smartcrawler.pages.notices import notice_on
from smartcrawler.pages.urls import locate
from tests.support.reading import forms_in, read
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, page

MENU = "<nav>" + "".join(f'<a href="/{n}">Room {n}</a>' for n in range(40)) + f"{SEARCH_FORM}</nav>"


@pytest.mark.parametrize(
    ("html", "barrier"),
    [
        ("<title>Just a moment</title><script>window._cf_chl_opt = {}</script>", "challenge"),
        ("<h1>Bitte bestätigen Sie, dass Sie kein Roboter sind</h1>", "challenge"),
        (page("Disclaimer", f"{MENU}<form method=post><button>I Accept</button></form>"), "terms"),
        (page("Herbier", "<p>Conditions d'utilisation</p><a href=/in>J'accepte</a>"), "terms"),
        (page("Data", "<p>Please read the terms.<form><label><input type=checkbox name=a> I agree</label>"), "terms"),
        (
            page("Hi", "<p>By entering you agree to our terms.</p><meta http-equiv=refresh content='5;url=/in'>"),
            "terms",
        ),
        (page("Terms of use", f"{MENU}<p>By using this site you agree to these terms.</p>"), None),
        (page("Terms of use", '<p>For study.</p><div class="cookie-bar"><button>Accept</button></div>'), None),
        (page("Birds", "<div>We use cookies. <button>Accept</button></div><footer>Terms of use</footer>"), None),
        (page("Birds", "<a href=/a>Continue</a><footer>By using this site you agree to our terms</footer>"), None),
        (page("App", "<p>Please check your browser settings.</p>"), None),
        (page("Terms of use", "<p>You must accept them.</p><a href=/in>I have read the terms</a>"), "terms"),
        (page("Join", "<form><input name=n><label><input type=checkbox> I accept the terms</label></form>"), None),
        (page("Birds", f"{BIRD_TEXT}<form><textarea></textarea>Please confirm you are human</form>"), None),
        (page("Birds", f'{BIRD_TEXT}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'), None),
    ],
)
def test_a_barrier_is_a_page_that_only_asks_for_a_step(html, barrier):
    assert barrier_on(read(html)) == barrier


@pytest.mark.parametrize(
    ("html", "notice"),
    [
        (page("Museum", f"{MENU}<h1>Wartungsarbeiten</h1>"), "outage"),
        (page("Museum", f"{MENU}<p>The database is temporarily unavailable.</p>"), "outage"),
        (page("Error", "<p>ORA-12541</p>"), "outage"),
        (page("Page not found | Museum", MENU), "not_found"),
        (page("Catalogue", f"<p>It will be down for maintenance on Sunday.</p>{SEARCH_FORM}"), None),
        (page("What to do when something went wrong", BIRD_TEXT * 8), None),
        (page("Heron", "<dl><dt>Status<dd>Temporarily unavailable</dl>"), None),
        (page("Maintenance", BIRD_TEXT * 2), None),
    ],
)
def test_a_notice_is_a_page_that_only_says_what_is_wrong(html, notice):
    assert notice_on(read(html)) == notice


@pytest.mark.parametrize(
    ("control", "is_searchable"),
    [
        ("<button>Accept and search</button>", False),
        ("<input type=checkbox name=accept_terms checked><button>Search</button>", False),
        ("<input type=radio name=agree value=n checked><input type=radio name=agree><button>Search</button>", False),
        ("<input type=checkbox name=accepted checked><button>Search</button>", True),
    ],
)
def test_a_search_that_would_accept_terms_is_not_submitted(control, is_searchable):
    [form] = forms_in(f'<form method=post action="/search"><input type="search" name="q">{control}</form>')

    assert form.searchable == is_searchable


def test_a_page_that_repeats_the_query_is_no_challenge():
    assert barrier_on(read(page("Results for are you human", "")), "are you human") is None


@pytest.mark.parametrize("path", ["/s?terms=agreement&page=2", "/s?q=owl&license=1", "/challenge/passerines"])
def test_a_search_is_not_taken_for_consent(path):
    assert not acts(locate(f"http://a.org{path}"))
