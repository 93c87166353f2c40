import pytest

from smartcrawler.errors import BadInputError
from smartcrawler.options.inputs.queries import read_queries
from smartcrawler.options.inputs.seeds import read_seeds
from smartcrawler.spiders.site_locator import SiteLocatorSpider
from tests.support.sites import page


@pytest.mark.parametrize(
    ("options", "arguments", "named"),
    [
        ([], {"keyword": " "}, "keyword"),
        ([], {"max_request": 5}, "did you mean max_requests"),
        ([], {"seeds": "missing.txt"}, "missing.txt"),
        (["-s", "SMARTCRAWLER_PROVIDERS=searxng"], {}, "SMARTCRAWLER_SEARXNG_URL"),
        (["-s", "CONCURRENT_REQUESTS=many"], {}, "CONCURRENT_REQUESTS"),
    ],
)
def test_a_mistake_is_one_line_before_any_request(project, serve, options, arguments, named):
    site = serve({"/": page()})

    crawl = project.crawl("site_locator", *options, **{"seeds": site.url} | arguments, status=2)

    [line] = crawl.err.splitlines()
    assert named in line
    assert site.log == []
    assert list(project.folder.iterdir()) == []


@pytest.mark.parametrize(
    "given",
    [
        {"max_requests": "0"},
        {"max_requests": "9" * 20},
        {"max_depth": "deep"},
        {"render": "x"},
        {"kinds": "cats"},
        {"explore": "2"},
        {"seeds": "ftp://a.org"},
    ],
)
def test_an_ill_typed_argument_is_named(given):
    with pytest.raises(BadInputError, match=next(iter(given))):
        SiteLocatorSpider.check({"keyword": "bird"} | given)


@pytest.mark.parametrize(
    "content",
    [
        b"a.org\n\nhttp://b.org/x,1\n",
        b"\xef\xbb\xbfa.org\r\n# a remark\r\nhttp://b.org/x,1",
        b'Name,URL\r\n"Museum, the",a.org\r\nArchive,"http://b.org/x,1"\r\n,\r\n',
        b"name;website\nMuseum;a.org\nArchive;http://b.org/x,1\n",
        "URL\tNote\r\na.org\tgood\r\nhttp://b.org/x,1\t\r\n".encode("utf-16"),
    ],
)
def test_seed_files_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "seeds.csv").write_bytes(content)

    assert [seed.address.url for seed in read_seeds(tmp_path / "seeds.csv")] == [
        "https://a.org/",
        "http://b.org/x,1",
    ]


def test_queries_come_from_a_list_or_a_query_log(tmp_path):
    (tmp_path / "log.csv").write_text("time,query,hits\n10:00,grey heron,3\n10:01,owl,0\n10:02,owl,0\n")

    assert read_queries(tmp_path / "log.csv") == read_queries("grey heron, owl") == ["grey heron", "owl"]


@pytest.mark.parametrize(
    ("spider", "advice"), [("surface", "site_locator"), ("in_site", "seeds"), ("refresh", "site_locator")]
)
def test_with_nothing_stored_it_says_what_to_run(project, spider, advice):
    assert advice in project.crawl(spider, status=1).err


def test_commands_explain_a_keyword_that_was_never_crawled(project, serve):
    assert "there is no database" in project.run("report", "bird", status=1).err
    project.crawl("in_site", keyword="C++ 鳥", seeds=serve({"/": page("C++ 鳥", "<p>C++ 鳥, not C</p>")}).url)

    assert "crawled: C++ 鳥" in project.run("report", "bird", status=1).err
    assert project.report("c++ 鳥")["top_pages"][0]["similarity_count"] == 1
    assert "endings" in project.run("export", "C++ 鳥", "-O", project.folder / "x.doc", status=2).err
