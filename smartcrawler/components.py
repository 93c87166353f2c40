"""SmartCrawler's Scrapy components and their priorities. A priority of `None` disables a built-in component."""

from collections.abc import Mapping
from typing import Any

DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "smartcrawler.middlewares.by_hand.ByHandMiddleware": 80,
    "smartcrawler.middlewares.url_length.UrlLengthMiddleware": 90,
    "smartcrawler.middlewares.robots.RobotsMiddleware": 100,
    "smartcrawler.middlewares.connectivity.ConnectivityMiddleware": 540,  # sees a failure after its retries
    "smartcrawler.middlewares.redirect.RedirectMiddleware": 600,
    "smartcrawler.middlewares.cookies.CookiesMiddleware": 700,
    "smartcrawler.middlewares.guard.AddressGuardMiddleware": 760,
    "smartcrawler.middlewares.kept_files.KeptFilesMiddleware": 905,
    "smartcrawler.middlewares.stored_replies.StoredReplyMiddleware": 906,
    "smartcrawler.middlewares.large_files.LargeFileMiddleware": 907,
    "smartcrawler.middlewares.reconnect.ReconnectMiddleware": 910,
    "smartcrawler.middlewares.part_files.PartFileMiddleware": 915,
    "smartcrawler.middlewares.pacing.PacingMiddleware": 920,
    "smartcrawler.middlewares.budget.BudgetMiddleware": 940,
    "smartcrawler.middlewares.warc.WarcMiddleware": 960,
}
SPIDER_MIDDLEWARES = {
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,  # the spiders read every status
    # These two would drop requests silently. The frontier and a downloader middleware enforce their limits.
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
    "smartcrawler.middlewares.rows.RowCountMiddleware": -1000,
}
ITEM_PROCESSOR = "smartcrawler.pipelines.processor.ItemProcessor"
ITEM_PIPELINES = {
    "smartcrawler.pipelines.dedup.UrlDedupPipeline": 100,
    "smartcrawler.pipelines.comparison.TextComparisonPipeline": 200,
    "smartcrawler.pipelines.forms.FormDetectionPipeline": 300,
    "smartcrawler.pipelines.persistence.PersistencePipeline": 400,
}
EXTENSIONS = {
    "smartcrawler.extensions.logs.SafeLog": 0,
    "smartcrawler.extensions.downloads.SkipDownloads": 0,
    "smartcrawler.extensions.stopping.StopWhenAsked": 0,
    "smartcrawler.extensions.progress.Progress": 100,
}


def are_own_pipelines(table: Mapping[Any, int | None]) -> bool:
    """Whether a crawl's pipelines are only ours, none of which ever waits."""
    return all(path in ITEM_PIPELINES or priority is None for path, priority in table.items())
