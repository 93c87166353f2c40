"""Checking Scrapy's own settings. It stands apart so that reading a database does not import Scrapy."""

from scrapy.settings import BaseSettings, default_settings

from smartcrawler.errors import BadInputError


def check_scrapy_settings(settings: BaseSettings) -> None:
    """Refuse a mistyped number or switch in Scrapy's settings, on which Scrapy would fail only during the crawl."""
    for name in settings:
        default, value = getattr(default_settings, name, None), settings[name]
        if isinstance(value, str) and isinstance(default, (int, float)):
            is_switch = isinstance(default, bool)
            is_measure = isinstance(default, float) or name.endswith(("DELAY", "TIMEOUT"))
            read = settings.getbool if is_switch else settings.getfloat if is_measure else settings.getint
            try:
                is_valid = read(name) >= min(default, 0) or "PRIORITY" in name
            except ValueError:
                is_valid = False
            if not is_valid:
                wanted = "true or false" if is_switch else f"a {'' if is_measure else 'whole '}number, not negative"
                raise BadInputError(f"bad setting {name}: must be {wanted} (got {value!r})")
