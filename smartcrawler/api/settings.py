"""Between a library's settings, which are a plain mapping, and Scrapy's."""

from collections.abc import Mapping
from typing import Any

from scrapy.settings import Settings

from smartcrawler.options.scrapy_settings import check_scrapy_settings


def scrapy_settings(given: Mapping[str, Any]) -> Settings:
    """The project's, with these on top as if they were given with -s."""
    settings = Settings()
    settings.setmodule("smartcrawler.settings", "project")
    settings.setdict(dict(given), "cmdline")
    check_scrapy_settings(settings)
    return settings


def changed_settings(settings: Settings) -> dict[str, Any]:
    """Those that differ from the project's."""
    usual = scrapy_settings({}).copy_to_dict()
    return {name: value for name, value in settings.copy_to_dict().items() if name not in usual or value != usual[name]}
