"""Scrapy's settings for the project. SmartCrawler's own are declared in options/config.py."""

from scrapy.settings import default_settings

from smartcrawler import __version__, limits

BOT_NAME = "smartcrawler"
SPIDER_MODULES = ["smartcrawler.spiders"]
COMMANDS_MODULE = "smartcrawler.commands"
ADDONS = {"smartcrawler.addon.Addon": 0}

USER_AGENT = f"SmartCrawler/{__version__} (finds search forms; obeys robots.txt)"
ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "SmartCrawler"
CONCURRENT_REQUESTS = 24
CONCURRENT_REQUESTS_PER_DOMAIN = 1
DOWNLOAD_DELAY = 1.0
DOWNLOAD_DELAY_JITTER = 0.0
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_START_DELAY = 0.0
AUTOTHROTTLE_MAX_DELAY = 30.0
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}

DOWNLOAD_TIMEOUT = limits.DOWNLOAD_SECONDS
DOWNLOAD_MAXSIZE = limits.BODY_BYTES
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_VERIFY_CERTIFICATES = True
REDIRECT_MAX_TIMES = limits.REDIRECTS
_UNKNOWN_HOST = "scrapy.exceptions.CannotResolveHostError"
RETRY_EXCEPTIONS = [error for error in default_settings.RETRY_EXCEPTIONS if error != _UNKNOWN_HOST]
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # also reaches IPv6 hosts
REACTOR_THREADPOOL_MAXSIZE = 24

TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
METAREFRESH_ENABLED = False  # a refresh is a link to the frontier, so the page it stands on is kept
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"  # the frontier has chosen already
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False

LOG_LEVEL = "INFO"
LOG_FORMATTER = "smartcrawler.extensions.logs.BriefLogFormatter"
LOGSTATS_INTERVAL = 0
FEED_EXPORT_ENCODING = "utf-8"
FEED_STORAGES = {
    "": "smartcrawler.extensions.feeds.FileStorage",
    "file": "smartcrawler.extensions.feeds.FileStorage",
    "stdout": "smartcrawler.extensions.feeds.StdoutStorage",
}
FEED_EXPORTERS = {"csv": "smartcrawler.exporters.CsvRowExporter"}

# The add-on puts these components back where a user's own settings replace the tables.
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "smartcrawler.middlewares.by_hand.ByHandMiddleware": 80,
    "smartcrawler.middlewares.url_length.UrlLengthMiddleware": 90,
    "smartcrawler.middlewares.robots.RobotsMiddleware": 100,
    "smartcrawler.middlewares.redirect.RedirectMiddleware": 600,
    "smartcrawler.middlewares.cookies.CookiesMiddleware": 700,
    "smartcrawler.middlewares.guard.AddressGuardMiddleware": 760,
    "smartcrawler.middlewares.kept_files.KeptFilesMiddleware": 905,
    "smartcrawler.middlewares.reconnect.ReconnectMiddleware": 910,
    "smartcrawler.middlewares.pacing.PacingMiddleware": 920,
    "smartcrawler.middlewares.budget.BudgetMiddleware": 940,
    "smartcrawler.middlewares.warc.WarcMiddleware": 960,
}
SPIDER_MIDDLEWARES = {
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,  # the spiders read every status
    # These would drop requests without a word. The frontier and a downloader middleware keep their limits.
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
    "smartcrawler.extensions.progress.Progress": 100,
}

DOWNLOAD_HANDLERS = {
    "http": "smartcrawler.browser.handler.DownloadHandler",
    "https": "smartcrawler.browser.handler.DownloadHandler",
    **dict.fromkeys(("data", "file", "ftp", "s3")),
}
PLAYWRIGHT_BROWSER_PROVIDER = "smartcrawler.browser.chromium.ChromiumProvider"
