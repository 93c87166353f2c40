import gzip

import pytest

from smartcrawler.pages.duplicates import IdleParameters, are_near, shingles
from smartcrawler.pages.robots import Rules, as_text
from smartcrawler.pages.sitemaps import read_sitemap
from smartcrawler.pages.urls import locate
from tests.support.sites import word


@pytest.mark.parametrize(
    "variant",
    [
        "https://WWW.vögel.example:443/a?y=2&x=1#top",
        "http://xn--vgel-5qa.example./%61?x=1&y=2&utm_medium=mail&fbclid=3",
        "http://vögel.example/a;jsessionid=0A1?x=1&y=2&PHPSESSID=abc",
        "http://vögel.example/b/../a?x=1&sid=0123456789abcdef&y=2",
    ],
)
def test_spellings_of_one_url_share_a_key(variant):
    assert locate(variant).key == "xn--vgel-5qa.example/a?x=1&y=2"


def test_urls_that_may_differ_keep_their_keys_apart():
    urls = [
        "http://a.org/x",
        "http://a.org/X",
        "http://a.org/x/",
        "http://a.org:81/x",
        "http://a.org/x?sid=7",
        "http://b.a.org/x",
    ]

    assert len({locate(url).key for url in urls}) == len(urls)


def test_a_parameter_is_dropped_once_the_site_shows_it_is_idle():
    parameters = IdleParameters()
    for ref, item in [(1, 1), (2, 1), (3, 1), (4, 1), (4, 2)]:
        parameters.observe(locate(f"http://a.org/x?id={item}&ref={ref}"), f"content {item}")

    assert parameters.key(locate("http://a.org/x?id=5&ref=9")) == "a.org/x?id=5"


def test_near_duplicates_differ_in_a_few_words():
    text = " ".join(map(word, range(200)))

    assert are_near(shingles(text), shingles(f"Printed today. {text}"))
    assert not are_near(shingles(text), shingles(" ".join(map(word, range(100, 300)))))


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ("User-agent: *\nDisallow: /a\nAllow: /a", True),
        ("User-agent: *\nAllow: /\nDisallow: /*/b$", False),
        ("User-agent: *\rDisallow: /%61/", False),
        ("User-agent: crawler\nDisallow: /", True),
        ("User-agent: SmartCrawler\nDisallow: /x\n\nUser-agent: other\nUser-agent: SMARTCRAWLER\nDisallow: /a", False),
        ("User-agent: *\nDisallow: /\n\nUser-agent: SmartCrawler\nDisallow:", True),
        ("#" * 400_000 + "\nUser-agent: *\nDisallow: /a # why", False),
    ],
    ids=["allow wins a tie", "wildcards", "escapes", "whole token", "groups merge", "own group", "long file"],
)
def test_robots_rules_follow_rfc_9309(rules, allowed):
    assert Rules(as_text(rules.encode()), "SmartCrawler").allow("http://a.org/a/b") is allowed


def test_a_sitemap_lists_only_its_own_sites_pages():
    content = b"<urlset><url><loc> http://a.org/x?a=1&amp;b=2 </loc></url><url><loc>http://b.org/</loc></url></urlset>"

    links = read_sitemap(locate("http://a.org/sitemap.xml.gz"), gzip.compress(content))

    assert [link.address.url for link in links] == ["http://a.org/x?a=1&b=2"]
