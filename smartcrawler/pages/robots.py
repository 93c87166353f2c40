"""What a robots.txt file says to one crawler."""

import math
import re

from protego import Protego

from smartcrawler import limits

# Only the product token counts (RFC 9309, 2.2.1), so "SmartCrawler/2" names this crawler too.
_VERSIONED_AGENT = re.compile(r"(user-agent[ \t]*:[ \t]*[\w-]+)/[^\r\n]*", re.I)


def as_text(content: bytes) -> str:
    """The file up to the size limit, without a line that the limit cuts."""
    if len(content) > limits.ROBOTS_BYTES:
        content = content[: limits.ROBOTS_BYTES].rpartition(b"\n")[0]
    return content.decode("utf-8-sig", "replace").replace("\0", "")


class Rules:
    """
    >>> rules = Rules("User-agent: *\\nDisallow: /*.php$\\nCrawl-delay: 2", "SmartCrawler")
    >>> rules.allow("http://example.org/a.php"), rules.crawl_delay
    (False, 2.0)
    """

    def __init__(self, text: str, agent: str) -> None:
        self._agent = agent
        self._parsed = Protego.parse(_VERSIONED_AGENT.sub(r"\1", text))
        delay = self._parsed.crawl_delay(agent) or 0.0
        self.crawl_delay = delay if math.isfinite(delay) and delay > 0 else 0.0
        self.sitemaps = list(self._parsed.sitemaps)

    def allow(self, url: str) -> bool:
        return self._parsed.can_fetch(url, self._agent)
