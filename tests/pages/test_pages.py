import pytest

from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.encoding import is_html
from smartcrawler.pages.links import Link
from smartcrawler.pages.robots import Rules
from smartcrawler.pages.sitemaps import read_sitemap
from smartcrawler.pages.urls import locate
from tests.support.reading import read


@pytest.mark.parametrize(
    ("content", "content_type", "text"),
    [
        (b"\xef\xbb\xbf<p>h\xc3\xa9ron", "text/html; charset=iso-8859-1", "héron"),
        ("<p>héron".encode("utf-16"), "text/html; charset=utf-8", "héron"),
        (b"<meta charset=utf-8><p>h\xe9ron \x80", "text/html; charset=latin1", "héron €"),
        (b"<meta charset=utf-16><p>h\xc3\xa9ron", "text/html", "héron"),
        (b"<!-- <meta charset=koi8-r> --><meta charset=cp1251><p>\xef\xf2\xe8\xf6\xe0", "text/html", "птица"),
        ("<p>鷺".encode("gbk"), "text/html; charset=gb2312", "鷺"),
        ("<p>①鳥".encode("cp932"), 'text/html; charset="Shift_JIS"', "①鳥"),
        (b"<p>h\xc3\xa9ron", "text/html; charset=no-such-thing", "héron"),
    ],
)
def test_the_encoding_is_chosen_as_a_browser_does(content, content_type, text):
    assert read(content, content_type=content_type).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Żuraw, łabędź i gęś żyją nad jeziorem. Można je spotkać także późną jesienią.", "windows-1250"),
        ("Čáp bílý a jeřáb popelavý žijí u řeky. Příliš často je však neuvidíte.", "windows-1250"),
        ("Balıkçıl ve kuğu gölün kıyısında yaşar. Kış aylarında güneye göç ederler.", "windows-1254"),
        ("Le héron cendré niche près de l’étang, où il pêche dès l’aube.", "windows-1252"),
        ("Серая цапля гнездится у озера и ловит рыбу на рассвете.", "windows-1251"),
        ("アオサギは湖のほとりに巣を作り、夜明けに魚を捕ります。", "shift_jis"),
    ],
    ids=["Polish", "Czech", "Turkish", "French", "Russian", "Japanese"],
)
def test_an_undeclared_encoding_is_detected_and_used_for_the_pages_queries(text, encoding):
    page = read(f"<p>{text}".encode(encoding), content_type="text/html")

    assert (page.text, page.encoding) == (text, encoding)


def test_the_sites_domain_decides_where_undeclared_bytes_are_too_few():
    assert read("<p>£5".encode("cp1252"), "http://example.co.uk/", content_type="text/html").text == "£5"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-2"])
def test_a_sitemap_is_read_in_its_own_encoding(encoding):
    sitemap = f'<?xml version="1.0" encoding="{encoding}"?><urlset><url><loc>http://a.org/żuraw</loc></url></urlset>'
    [link] = read_sitemap(locate("http://a.org/sitemap.xml"), sitemap.encode(encoding))

    assert link.address.url == "http://a.org/%C5%BCuraw"


@pytest.mark.parametrize(
    ("content", "content_type", "verdict"),
    [
        (b" <!DOCTYPE html><p>x", "", True),
        (b"just words", "", False),
        (b"%PDF-1.7 <a href=x>", "text/html", False),
        (b"<html>", "image/png", False),
        (b"<html/>", "application/xhtml+xml", True),
    ],
)
def test_only_html_is_a_page(content, content_type, verdict):
    assert is_html(content, content_type) is verdict


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<title>t</title><script>s</script><style>s</style><template>t</template>seen", "seen"),
        ('<p hidden>a</p><p style="color:red; display: none">b</p><dialog>c</dialog><!-- d -->seen', "seen"),
        ("<b>he</b>ron<p>egret</p>owl<br>tern<table><td>a<td>b</table>", "heron egret owl tern a b"),
        ("he&shy;ron&nbsp;&amp; owl", "heron & owl"),
        ("<div>" * 5000 + "deep", "deep"),
        ("</html>after the end", "after the end"),
    ],
)
def test_text_is_what_a_person_sees(html, text):
    assert read(html).text == text


@pytest.mark.parametrize(
    ("html", "urls"),
    [
        ('<a href="http://[bad">x</a><a href=good>y</a>', ["http://example.org/dir/good"]),
        ('<a href=" \n../a\tb ">x</a><a href="\\c\\d">y</a>', ["http://example.org/ab", "http://example.org/c/d"]),
        ('<base href="/other/"><base href="/no/"><a href=x>x</a>', ["http://example.org/other/x"]),
        ('<a href="javascript:x()">a</a><a href="mailto:a@b">b</a><a href="#top">c</a>', []),
        ('<a href="?a=1&copy=2">x</a>', ["http://example.org/dir/page?a=1&copy=2"]),
        ('<map><area href="//Vögel.example:80/"></map>', ["http://xn--vgel-5qa.example/"]),
        ('<frameset><frame src="menu"></frameset>', ["http://example.org/dir/menu"]),
        ("""<meta http-equiv=Refresh content="5;URL='/new'">""", ["http://example.org/new"]),
        ("<!-- <a href=a> --><script>'<a href=b>'</script><textarea><a href=c></textarea>", []),
    ],
)
def test_links_resolve_by_the_url_standard(html, urls):
    assert [link.address.url for link in read(html).links] == urls


def test_a_links_query_is_encoded_as_its_page_is():
    page = read('<meta charset=windows-1251><a href="/ю?q=ю">x</a>'.encode("cp1251"))

    assert page.links[0].address.url == "http://example.org/%D1%8E?q=%FE"


@pytest.mark.parametrize(
    ("html", "header", "directives"),
    [
        ('<meta name=ROBOTS content="NONE">', "", {"noindex", "nofollow"}),
        ('<meta name=smartcrawler content="nofollow"><meta name=otherbot content=noindex>', "", {"nofollow"}),
        ("", "otherbot: noindex, nofollow\nsmartcrawler: noindex", {"noindex"}),
        ('<meta name=robots content="max-image-preview: none">', "", set()),
    ],
)
def test_robots_directives_count_when_they_address_this_crawler(html, header, directives):
    assert read(html, x_robots_tag=header).directives & {"noindex", "nofollow"} == directives


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: Smart\nAllow: /\n\nUser-agent: *\nDisallow: /", []),
        ("User-agent: SmartCrawlerPro\nDisallow: /", ["/", "/index.html", "/a"]),
        ("User-agent: smartcrawler\nCrawl-delay: 2\nUser-agent: other\nDisallow: /a", ["/", "/index.html"]),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", ["/index.html"]),
        ("User-agent: SmartCrawler\nDisallow:\n\nUser-agent: *\nDisallow: /", ["/", "/index.html", "/a"]),
        ("User-agent: *\nDisallow: /a\nUser-agent: x\nDisallow: /\nUser-agent: * # all\nDisallow: /i", ["/"]),
        ("useragent:*\ndisalow: /a", ["/", "/index.html"]),
    ],
)
def test_robots_txt_groups_follow_rfc_9309(text, allowed):
    rules = Rules(text, "SmartCrawler")

    assert [path for path in ("/", "/index.html", "/a") if rules.allow(f"http://a.org{path}")] == allowed


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><item><link>http://a.org/x?a=1&amp;b=2</link></item><link>http://b.org/</link></channel></rss>",
        '<feed><link rel="self" href="/feed"/><entry><link href="/x?a=1&amp;b=2" rel="alternate"/></entry></feed>',
    ],
)
def test_a_sitemap_may_be_a_feed(feed):
    links = read_sitemap(locate("http://a.org/feed"), feed.encode())

    assert [link.address.url for link in links] == ["http://a.org/x?a=1&b=2"]


def test_pages_that_all_name_one_canonical_url_are_the_same_only_if_their_words_are():
    seen = SeenPages()
    head = '<title>Museum</title><link rel="canonical" href="/">'
    texts = ["Grey heron at 10:31", "Barn owl at 10:31", "Grey heron at 10:32"]

    admitted = [seen.admit(read(f"{head}<p>{text}", f"http://example.org/{n}")) for n, text in enumerate(texts)]

    assert admitted == [True, True, False]


@pytest.mark.parametrize(
    ("path", "anchor", "reason"),
    [
        ("/vote/2020/results", "Results", None),
        ("/flag/12", "Tuvalu", None),
        ("/vote/12/up", "", "acts"),
        ("/flag/12", "Flag as spam", "acts"),
        ("/comments/12/flag", "", "acts"),
    ],
)
def test_a_noun_in_a_path_is_no_action(path, anchor, reason):
    assert reason_to_skip(Link(locate(f"http://example.org{path}"), anchor)) == reason


@pytest.mark.parametrize("before", ["", "<p>The head has ended."])
def test_metadata_counts_wherever_it_stands(before):
    page = read(
        f"{before}<base href=/birds/><meta name=robots content=noindex><link rel=canonical href=owl>"
        "<link rel=search type=application/opensearchdescription+xml href=find.xml>"
    )
    assert "noindex" in page.directives
    assert page.canonical.path == "/birds/owl"
    assert [link.address.path for link in page.links] == ["/birds/find.xml"]


def test_a_link_in_a_drawing_does_not_spoil_the_page():
    page = read('<svg><a xlink:href="/map">Map</a></svg><a href=/owl>Owl</a>')
    assert [link.anchor for link in page.links] == ["Owl"]


def test_rare_tags_are_laid_out_like_common_ones():
    assert read("a<search>b</search>c<svg><desc>d</desc></svg><rp>e</rp><my-tag>f</my-tag>").lines == ["a", "b", "cf"]
