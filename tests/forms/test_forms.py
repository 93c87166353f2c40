import pytest

from smartcrawler.forms.scripted import needs_rendering
from smartcrawler.harvest.platforms.registry import describe
from smartcrawler.pages.reply import Reply
from tests.support.reading import forms_in, read
from tests.support.sites import BIRD_TEXT, SEARCH_FORM

BOX, BUTTON = '<input type="search" name="q">', "<button>Search</button>"


@pytest.mark.parametrize(
    ("html", "template"),
    [
        (f'<base href="/x/"><form>{BOX}</form>', "/dir/page?q={query}"),
        (f'<form action="find?old=1#top">{BOX}</form>', "/dir/find?q={query}"),
        ('<form id=f action="/s"></form><input form=f type=search name=q>', "/s?q={query}"),
        (f'<table><form action="/s"><tr><td>{BOX}<input type=hidden name=db value=1></tr></form></table>', "/s?q={query}&db=1"),
        (f'<form action="/no">{BOX}<button formaction="/s" name=go value=1>Search</button><button name=b>B</button></form>', "/s?q={query}&go=1"),
        (f'<form action="/s">{BOX}<select name=a><option disabled>x<option> Salt  marsh </select></form>', "/s?q={query}&a=Salt+marsh"),
        (f'<form action="/s">{BOX}<fieldset disabled><input name=a></fieldset><input type=checkbox name=b checked><input type=checkbox name=c></form>', "/s?q={query}&b=on"),
        (f'<form action="/s" accept-charset=windows-1251>{BOX}<input type=hidden name=c value="птица"></form>', "/s?q={query}&c=%EF%F2%E8%F6%E0"),
        (f'<form action="/s">{BOX}<input type=image name=go alt=Search></form>', "/s?q={query}&go.x=0&go.y=0"),
        (f'<form action="/s">{BOX}<form action="/inner">{BUTTON}</form></form>', "/s?q={query}"),
    ],
    ids=["no action", "query", "owner", "table", "formaction", "option", "disabled", "charset", "image", "nested"],
)  # fmt: skip
def test_the_template_is_what_enter_requests(html, template):
    assert [form.template for form in forms_in(html) if form.searchable] == [f"http://example.org{template}"]


@pytest.mark.parametrize(
    "html",
    [
        f"<form>{BOX}<input type=password name=p>{BUTTON}</form>",
        f"<form method=post>{BOX}<input type=file name=f required>{BUTTON}</form>",
        f"<form method=post>{BOX}<textarea name=message></textarea>{BUTTON}</form>",
        f"<form>{BOX}<button>Subscribe</button></form>",
        "<form method=post><input name=q><button>Add to cart</button></form>",
        "<form><input type=email name=q><button>Go</button></form>",
        f'<form action="https://www.google.com/search">{BOX}<input type=hidden name=sitesearch>{BUTTON}</form>',
    ],
)
def test_a_form_that_writes_or_leaves_for_a_web_engine_is_never_searchable(html):
    assert [form.searchable for form in forms_in(html)] == [False]


def test_an_advanced_form_is_a_database_and_its_general_box_takes_the_query():
    boxes = "".join(f"<label>{name} <input name={name.lower()}></label>" for name in ("Year", "Keywords", "Author"))
    html = (
        f'<header>{SEARCH_FORM}</header><main><form action="https://vendor.example/opac">{boxes}{BUTTON}</form></main>'
    )

    assert [(form.role, form.query_field) for form in forms_in(html)] == [
        ("site_search", "q"),
        ("database", "keywords"),
    ]


def test_a_form_that_wraps_the_page_is_submitted_by_its_search_button():
    state = '<input type=hidden name=__VIEWSTATE value="abc"><input type=submit name=btnPrint value=Print>'
    [form] = forms_in(
        f"<form method=post>{state}<input name=txtSearch><input type=submit name=btnGo value=Search></form>"
    )

    assert form.searchable
    assert form.submit("owl").body == b"__VIEWSTATE=abc&txtSearch=owl&btnGo=Search"


def described_by(urls):
    body = f"<OpenSearchDescription>{urls}</OpenSearchDescription>".encode()
    return describe(Reply("http://example.org/os.xml", 200, body, None), "http://example.org/", "").forms


def test_declared_searches_give_templates():
    action = '{"@type": "WebSite", "potentialAction": {"@type": "SearchAction", "target": "/s/{term}"}}'
    urls = '<Url type="application/rss+xml" template="/rss?q={searchTerms}"/>'
    urls += '<Url type="text/html" template="/s?q={searchTerms}&amp;p={startPage?}"/>'

    [declared] = forms_in(f'<script type="application/ld+json">{action}</script>')
    described, feed = described_by(urls)

    assert declared.submit("a/b c").url == "http://example.org/s/a%2Fb%20c"
    assert described.template == "http://example.org/s?q={query}&p="
    assert (feed.protocol, feed.template) == ("opensearch", "http://example.org/rss?q={query}")


@pytest.mark.parametrize(
    ("html", "verdict"),
    [
        ('<div id="root"></div><script src="a.js"></script>', True),
        (f'{BIRD_TEXT}<input placeholder="Search"><script src="a.js"></script>', True),
        (f'{BIRD_TEXT}{SEARCH_FORM}<script src="a.js"></script>', False),
        ('<div id="root"></div>', False),
    ],
)
def test_only_shells_and_scripted_boxes_need_rendering(html, verdict):
    assert needs_rendering(read(html)) is verdict


def test_an_opensearch_template_starts_at_its_own_offset():
    url = '<Url type="text/html" indexOffset="0" template="/s?q={searchTerms}&amp;i={startIndex}&amp;p={startPage}"/>'

    [form] = described_by(url)

    assert form.template == "http://example.org/s?q={query}&i=0&p=1"


@pytest.mark.parametrize(
    ("label", "is_search"),
    [
        *((label, False) for label in ("Save search", "Create search alert", "Create alert", "Clear search history")),
        *((label, False) for label in ("Request a search by our staff", "Suchauftrag anlegen", "Suche speichern")),
        *((label, True) for label in ("Search", "Search alerts", "Search requests", "Search saved records", "Suchen")),
    ],
)
def test_a_button_that_keeps_or_orders_a_search_is_no_search(label, is_search):
    [form] = forms_in(
        f"<form method=post action=/do><label>Keywords <input name=q></label><button>{label}</button></form>"
    )

    assert form.searchable == is_search
