"""Cookies, with the bundled list of public suffixes."""

from scrapy.downloadermiddlewares import cookies
from tldextract import TLDExtract


class CookiesMiddleware(cookies.CookiesMiddleware):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        # Scrapy would download the list at the first cookie, blocking the crawl and bypassing its budget.
        cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
