"""Sets the log levels and format, so that libraries and Scrapy stay quiet."""

import logging
from functools import partial

from scrapy.settings import SETTINGS_PRIORITIES, Settings

_LIBRARY_LEVELS = {
    "alembic": logging.ERROR,
    **dict.fromkeys(("httpx", "httpx2"), logging.WARNING),  # the model hub's client
    "protego": logging.ERROR,
    "uvicorn": logging.WARNING,
    "scrapy-playwright": logging.ERROR,
    "procrastinate": logging.CRITICAL,
}
_SCRAPY_LEVELS = {
    **dict.fromkeys(
        ("addons", "core.engine", "extensions.feedexport", "middleware", "statscollectors", "utils.log"),
        logging.WARNING,
    ),
    # The spiders report what these warn of, once and with a count.
    **dict.fromkeys(("core.downloader.handlers.http11", "downloadermiddlewares.httpcompression"), logging.ERROR),
}


def set_up_logs(settings: Settings) -> None:
    """Quieten the libraries' logs, and Scrapy's own too unless the user has set a log level or a log file."""
    for name, level in _LIBRARY_LEVELS.items():
        logging.getLogger(name).setLevel(level)
    if settings["LOG_FILE"] or settings.getpriority("LOG_LEVEL") == SETTINGS_PRIORITIES["cmdline"]:
        return
    settings.setdict({"LOG_FORMAT": "%(asctime)s %(message)s", "LOG_DATEFORMAT": "%H:%M:%S"}, "default")
    # Filters, because Scrapy resets the levels of its loggers.
    for name, level in _SCRAPY_LEVELS.items():
        logging.getLogger(f"scrapy.{name}").addFilter(partial(_reaches, level))
    logging.getLogger("smartcrawler.extensions.feeds").setLevel(logging.CRITICAL)  # the command reports it at the end
    logging.getLogger("scrapy.crawler").addFilter(_lists_no_settings)


def _lists_no_settings(record: logging.LogRecord) -> bool:
    return not (isinstance(record.args, dict) and "settings" in record.args)


def _reaches(level: int, record: logging.LogRecord) -> bool:
    return record.levelno >= level
