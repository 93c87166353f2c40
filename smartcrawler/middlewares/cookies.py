"""Cookies, with the bundled list of public suffixes."""

from scrapy.downloadermiddlewares import cookies

from smartcrawler.downloader.scrapy_internals import use_bundled_suffix_list


class CookiesMiddleware(cookies.CookiesMiddleware):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        # Scrapy would download the list at the first cookie, blocking the crawl and bypassing its budget.
        use_bundled_suffix_list()
