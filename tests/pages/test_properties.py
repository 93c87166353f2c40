from urllib.parse import parse_qsl, urlsplit

from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import canonicalize_url

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import domain_of, locate, parents, resolve
from tests.support.exercise import PIECES, exercise
from tests.support.reading import forms_in
from tests.support.sites import SEARCH_FORM

soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=60).map("".join)


@settings(max_examples=600)
@given(soup.map(str.encode) | st.binary())
def test_no_reply_breaks_a_reader(content):
    exercise(content)


@given(soup, st.sampled_from(["utf-8", "windows-1251", "shift_jis"]))
def test_a_resolved_url_is_ascii_and_stays_as_it_is(href, encoding):
    if address := resolve(href, "http://example.org/a/b", encoding):
        assert address.url.isascii()
        assert locate(address.url) == address
        assert domain_of(address.site)
        assert all(parent.site == address.site for parent in parents(address))


@given(st.text().map(clean).filter(bool))
def test_any_query_arrives_as_typed(query):
    [form] = forms_in(SEARCH_FORM)

    assert parse_qsl(urlsplit(form.submit(query).url).query) == [("q", query)]


@given(st.lists(st.tuples(st.text("aB-._", min_size=1, max_size=2), st.text("aB-.+0", max_size=2)), min_size=1))
def test_a_simple_query_is_ordered_as_w3lib_orders_it(pairs):
    url = f"http://example.org/find.php?{'&'.join(map('='.join, pairs))}"
    assert f"http://{locate(url).key}" == canonicalize_url(url)


@given(st.sampled_from(["a.org", "WWW.A.org.:80", "0x7f.1", "a..b", "a:b", "_"]), st.text("aZ7._-/", max_size=8))
def test_a_plain_address_is_read_as_one_that_needs_the_parser(host, path):
    url = f"http://{host}/{path}"

    assert resolve(url, "about:blank") == resolve(url.replace("http", "HTTP", 1), "about:blank")
