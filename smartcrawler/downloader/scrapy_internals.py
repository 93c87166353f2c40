"""What is used of Scrapy beyond its documented API, outside downloader/ and browser/chromium.py.

tests/test_scrapy_internals.py fails when any of it moves.
"""

from typing import Any

from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from tldextract import TLDExtract


async def send_to_pipelines(crawler: Crawler, item: Any) -> None:
    """Pass an item through the pipelines and on to the feeds, and wait until it is through."""
    await crawler.engine.scraper.start_itemproc_async(item, response=None)


def delay_ends_at(crawler: Crawler, slot: str) -> float:
    """Return the monotonic time at which DOWNLOAD_DELAY or AutoThrottle lets the slot's next request leave."""
    downloads = crawler.engine.downloader.slots.get(slot)
    return downloads.lastseen + downloads.delay if downloads else 0.0


def use_bundled_suffix_list() -> None:
    """Keep the cookies middleware from downloading the list of public suffixes. It holds for the whole process."""
    cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
