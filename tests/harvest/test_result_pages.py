import pytest

from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.details import read_details
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.html.session import FormSession
from smartcrawler.harvest.records.record import Result
from tests.support.reading import forms_in, next_request, read

NAMES = ["Grey heron", "Purple heron", "Night heron"]
LAYOUTS = {
    "list": ("<ul>{}</ul>", '<li><a href="/r/{n}">{name}</a> wades in water <a href="/r/{n}/edit">edit</a>'),
    "cards": (
        "<div>{}</div>",
        '<div class="card c{n}"><a href="/r/{n}"><img></a><h3><a href="/r/{n}">{name}</a></h3>wades</div>',
    ),
    "terms": ("<dl>{}</dl>", '<dt><a href="/r/{n}?hl=heron&pos={n}">{name}</a><dd>wades in water'),
    "table": ("<table><tr><th>No<th>Name<th>Habit{}</table>", '<tr><td><a href="/r/{n}">{n}</a><td>{name}<td>wades'),
    "cover": ("<ul>{}</ul>", '<li><p><a href="/r/{n}"><img alt="Cover"></a><p><a href="/r/{n}">{name}</a> wades'),
    "old table": (
        "<table><tr><td><b>Art</b><td><b>Ort</b>{}</table>",
        '<tr><td><a href="/r/{n}?d=kw:heron">{name}</a><td>wades',
    ),
    "flat": ("<div>{}</div>", '<a href="/r/{n}">{name}</a><br>wades in water<br>'),
    "button": ("<div>{}</div>", '<article><h2>{name}</h2><p>wades</p><a href="/r/{n}">View details</a></article>'),
}


def result_page(query, content, promoted=()):
    facets = "".join(f'<li><a href="/search?q={query}&year={year}">{year} birds</a>' for year in range(1990, 2000))
    promotions = "".join(f'<li><a href="/r/{n}">Bird of the day {n}</a>' for n in promoted)
    html = f'<nav><a href="/">Home</a></nav><h1>Results for {query}</h1><ul class="facets">{facets}</ul>{content}'
    return read(f'{html}<ul class="popular">{promotions}</ul>', f"http://example.org/search?q={query}")


@pytest.fixture
def reader():
    reader = ResultReader("q")
    for query, promoted in (("zqx", (70, 71, 72, 73)), ("xqz", (74, 75, 76, 77))):
        reader.empty_page.add(result_page(query, "<p>Sorry, try again.</p>", promoted), query)
    return reader


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_records_are_the_rows_that_the_empty_page_lacks(reader, layout, count):
    frame, row = LAYOUTS[layout]
    rows = "".join(row.format(n=n, name=name) for n, name in enumerate(NAMES[:count], 1))

    results = reader.read(result_page("heron", frame.format(rows), (80, 81, 82, 83)), "heron").results

    assert [(result.address.key, result.title) for result in results] == [
        (f"example.org/r/{n}", name) for n, name in enumerate(NAMES[:count], 1)
    ]
    assert all("wades" in result.text for result in results)


def test_a_page_like_the_nonsense_ones_is_empty(reader):
    assert reader.read(result_page("dodo", "<p>Sorry, try again.</p>", (90, 91, 92, 93)), "dodo").results == []


def test_a_row_without_a_link_is_a_record_too(reader):
    rows = '<li><a href="/r/1">Grey heron</a> wades<li>Purple heron, lost<li><a href="/r/3">Night heron</a> wades'

    results = reader.read(result_page("heron", f"<ol>{rows}</ol>"), "heron").results

    assert [result.title for result in results if result.address is None] == ["Purple heron, lost"]


@pytest.mark.parametrize(
    "pager",
    [
        '<a href="?p=1">« Previous</a> <a href="?p=3">Next »</a> <a href="?p=9">Last</a>',
        '<a href="?p=1">1</a> <b>2</b> <a href="?p=3">3</a> <a href="?p=4">4</a>',
        '<a href="?p=1">上一页</a> <a href="?p=3">下一页</a>',
        '<a href="?p=3"><img src="/i.png" alt="Следующая"></a>',
        '<link rel="next" href="?p=3">',
        '<form><button name="p" value="1">Zurück</button><button name="p" value="3">Weiter</button></form>',
    ],
)
def test_the_next_page_is_found(pager):
    assert next_request(read(f"<div>{pager}</div>", "http://example.org/s?p=2"), 2).url == "http://example.org/s?p=3"


def test_a_parameter_stays_once_records_differ_by_it_alone(reader):
    def keys(*queries):
        rows = "".join(f'<li><a href="/r?{query}">Grey heron</a> wades' for query in queries)
        return [
            result.address.query for result in reader.read(result_page("heron", f"<ol>{rows}</ol>"), "heron").results
        ]

    assert keys("book=a&page=7", "book=b&page=7") == ["book=a", "book=b"]
    assert keys("id=1&s=70", "id=2&s=70") == keys("id=1&s=71", "id=2&s=71")
    assert keys("book=a&page=1", "book=a&page=2") == ["book=a&page=1", "book=a&page=2"]


def test_a_form_is_never_renewed_from_its_writing_twin():
    form = "<form method=post><input type=hidden name=op value={}><input type=search name=q><button>{}</button></form>"
    html = form.format("alert", "Subscribe") + form.format("watch", "Go") + form.format("search", "Search")
    session = FormSession(forms_in(form.format("search", "Search"))[0], {})

    assert session.renew(read(html))
    assert session.submit("owl", {}).body == b"op=search&q=owl"


def test_no_button_is_pressed_in_a_form_that_could_write():
    [search] = forms_in('<form action="/s"><input type=search name=q></form>')
    page = read(
        '<form method=post action="/survey"><input name=age><button>Next</button></form><a href="/x">Next of kin</a>'
    )

    assert next_request(page, 1, search) is None


@pytest.mark.parametrize(
    "markup",
    [
        '<script type="application/ld+json">{"@type": "Thing", "Habitat": "marsh"}</script>',
        '<div itemscope><meta itemprop="Habitat" content="marsh"></div>',
        "<p><b>Habitat:</b> marsh<br>and more</p>",
        "<dl><dt>Habitat:<dd>marsh</dl>",
        "<table><tr><th>Habitat<td>marsh</table>",
    ],
)
def test_a_records_page_gives_its_fields_and_text_without_the_frame(markup):
    page = read(
        f"<title>Catalogue</title><nav>Menu</nav><p>Our motto</p><p>It wades.</p>{markup}<footer>Legal</footer>"
    )

    frame = Boilerplate()
    frame.add(read("<nav>Menu</nav><p>Our motto</p><p>Welcome.</p>"))

    record = read_details(page, Result(None, "Grey heron", ""), frame)

    assert (record.title, record.data.keys() - {"@type"}, record.data["Habitat"]) == (
        "Grey heron",
        {"Habitat"},
        "marsh",
    )
    assert record.text.startswith("It wades.")
    assert "Legal" not in record.text
