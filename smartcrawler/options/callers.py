"""Who gives a crawl its arguments, which decides what they may name."""

from enum import Enum, auto


class Caller(Enum):
    COMMAND_LINE = auto()
    """The user, through Scrapy or Scrapyd. Every argument is text there, so text may name a file."""
    PYTHON = auto()
    """The user's program. A Path names a file, and a string never does."""
    CLIENT = auto()
    """An agent or a browser, which may be acting on what a web page said. It names no file and no private address."""

    @property
    def is_user(self) -> bool:
        return self is not Caller.CLIENT
