"""Checking Scrapy's own settings."""

from scrapy.settings import BaseSettings, default_settings

from smartcrawler.errors import BadInputError


def check_scrapy_settings(settings: BaseSettings) -> None:
    """Scrapy would only fail on a mistyped number or switch once the crawl is under way."""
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
