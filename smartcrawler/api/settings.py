"""Conversion between a library's settings, which are a plain mapping, and Scrapy's."""

from collections.abc import Mapping
from typing import Any

from scrapy.settings import BaseSettings, Settings

from smartcrawler.options.scrapy_settings import check_scrapy_settings


def scrapy_settings(given: Mapping[str, Any]) -> Settings:
    """Return the project's settings, with the given ones on top as if they were set with -s."""
    settings = _project_settings()
    settings.setdict(dict(given), "cmdline")
    check_scrapy_settings(settings)
    return settings


def changed_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings that differ from the project's."""
    usual = _project_settings()
    changed = {name: settings[name] for name in settings if settings[name] != usual[name]}
    return {name: dict(value) if isinstance(value, BaseSettings) else value for name, value in changed.items()}


def _project_settings() -> Settings:
    settings = Settings()
    settings.setmodule("smartcrawler.settings", "project")
    return settings
