"""What a robots.txt file says to one crawler (RFC 9309)."""

import math
import re

from protego import Protego

from smartcrawler import limits

_AGENT_LINE = re.compile(r"\s*user[- ]?agent\b\s*:?\s*([\w-]+|\*(?![^\s#])|)", re.I)
_RULE_LINE = re.compile(r"\s*(?:allow|d[isa]{2,4}l{1,2}[oa]w)\b", re.I)  # with the misspellings that Protego reads
_SITEMAP_LINE = re.compile(r"\s*site-?maps?\s*:?\s*([^\s#]+)", re.I)
_INDEX_ALLOWED = re.compile(r"\s*allow\b[^#]*/index\.html\s*(?:#|$)", re.I)


def as_text(content: bytes) -> str:
    """Return the file's text up to the size limit, without a line that the limit cuts."""
    if len(content) > limits.ROBOTS_BYTES:
        content = content[: limits.ROBOTS_BYTES].rpartition(b"\n")[0]
    return content.decode("utf-8-sig", "replace").replace("\0", "")


class Rules:
    """The rules for one crawler. Protego matches the paths, but we choose the group, as it departs from the RFC there.

    >>> rules = Rules("User-agent: *\\nDisallow: /*.php$\\nCrawl-delay: 2", "SmartCrawler")
    >>> rules.allow("http://example.org/a.php"), rules.crawl_delay
    (False, 2.0)
    """

    def __init__(self, text: str, agent: str) -> None:
        lines = text.splitlines()
        token = re.split(r"[^\w-]", agent.lower())[0]
        group = _group_of(token, lines) or _group_of("*", lines)
        self._for_files = self._for_directories = _parsed(group)
        # Protego lets "Allow: /index.html" open "/" too.
        if len(strict := [line for line in group if not _INDEX_ALLOWED.match(line)]) < len(group):
            self._for_directories = _parsed(strict)
        delay = self._for_files.crawl_delay("*") or 0.0
        self.crawl_delay = delay if math.isfinite(delay) and delay > 0 else 0.0
        self.sitemaps = [match[1] for line in lines if (match := _SITEMAP_LINE.match(line))]

    def allow(self, url: str) -> bool:
        return (self._for_directories if url.endswith("/") else self._for_files).can_fetch(url, "*")


def _group_of(token: str, lines: list[str]) -> list[str]:
    """Return the lines of all groups that name this product token. Only a rule ends a run of User-agent lines."""
    group: list[str] = []
    is_named = has_rules = False
    for line in lines:
        if agent := _AGENT_LINE.match(line):
            is_named = agent[1].lower() == token or (is_named and not has_rules)
            has_rules = False
        elif _RULE_LINE.match(line):
            has_rules = True
        if is_named:
            group.append("" if agent else line)
    return group


def _parsed(group: list[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *group]))
