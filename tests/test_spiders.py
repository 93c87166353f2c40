"""Spiders and pipelines without a crawl."""

import pytest
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from smartcrawler.errors import BadInputError
from smartcrawler.items import PageItem, Reading
from smartcrawler.pipelines.comparison import TextComparisonPipeline
from smartcrawler.pipelines.dedup import UrlDedupPipeline
from smartcrawler.pipelines.forms import FormDetectionPipeline
from tests.support.reading import read
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, page

SPIDERS = [
    f"spiders.{path}"
    for path in (
        "in_site.InSiteSpider",
        "site_locator.SiteLocatorSpider",
        "surface.SurfaceSpider",
        "refresh.RefreshSpider",
    )
]
# The items, and what the settings of the first release name.
RELEASED_PATHS = """
    items.SiteItem items.PageItem items.FormItem items.DocumentItem items.RecordItem
    extensions.logs.BriefLogFormatter extensions.logs.SafeLog extensions.downloads.SkipDownloads
    extensions.progress.Progress exporters.CsvRowExporter browser.handler.DownloadHandler browser.chromium.ChromiumProvider
    middlewares.robots.RobotsMiddleware middlewares.redirect.RedirectMiddleware middlewares.cookies.CookiesMiddleware
    middlewares.guard.AddressGuardMiddleware middlewares.pacing.PacingMiddleware middlewares.budget.BudgetMiddleware
    middlewares.warc.WarcMiddleware pipelines.dedup.UrlDedupPipeline pipelines.comparison.TextComparisonPipeline
    pipelines.forms.FormDetectionPipeline pipelines.persistence.PersistencePipeline
""".split()


def built(path, folder, **arguments):
    spider_class = load_object(f"smartcrawler.{path}")
    crawler = Crawler(spider_class, Settings({"SMARTCRAWLER_DATABASE_URL": f"sqlite:///{folder}/crawl.db"}))
    return spider_class.from_crawler(crawler, keyword="bird", **arguments)


@pytest.mark.parametrize("path", RELEASED_PATHS)
def test_a_released_class_path_imports(path):
    assert isinstance(load_object(f"smartcrawler.{path}"), type)


@pytest.mark.parametrize("path", SPIDERS)
def test_a_spider_is_built_without_touching_the_database(path, tmp_path):
    spider = built(path, tmp_path, kinds="form,record")

    assert type(spider)(keyword="owl").arguments.keyword == "owl"
    assert spider.context.feed.kinds == (["form", "record"] if spider.name in ("surface", "refresh") else ["form"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", SPIDERS)
def test_a_subclass_checks_its_arguments_and_keeps_its_own_settings(path):
    class Mine(load_object(f"smartcrawler.{path}")):
        name = "mine"
        custom_settings = {"DOWNLOAD_DELAY": 7}

    crawler = Crawler(Mine)

    assert Mine.from_crawler(crawler, keyword="owl", max_pages="3").context.arguments.max_pages == 3
    assert crawler.settings.getint("DOWNLOAD_DELAY") == 7
    with pytest.raises(BadInputError, match="max_pages"):
        Mine.from_crawler(crawler, keyword="owl", max_pages="many")


def test_the_pipelines_read_a_page_and_drop_its_copy(tmp_path):
    context = built(SPIDERS[0], tmp_path).context
    pipelines = [kind(context) for kind in (UrlDedupPipeline, TextComparisonPipeline, FormDetectionPipeline)]

    def processed(url):
        item = PageItem(keyword="bird", url=url, site="a.org")
        item.reading = Reading(read(page("Birds", BIRD_TEXT + SEARCH_FORM, "/a", "/a"), url))
        for pipeline in pipelines:
            pipeline.process_item(item)
        return item

    item = processed("http://a.org/")

    assert (item.links_total, item.links_distinct, item.similarity_count, item.relevant) == (2, 1, 4, True)
    assert [form.searchable for form in item.reading.forms] == [True]
    with pytest.raises(DropItem):
        processed("http://a.org/index.html")
