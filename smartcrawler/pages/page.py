"""The parsed page, whose text, links and controls are each worked out once."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import ada_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from smartcrawler import limits
from smartcrawler.pages import links, markup, text
from smartcrawler.pages.encoding import decode, output_encoding
from smartcrawler.pages.links import Link
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.urls import Address, resolve

ROBOT_NAME = "smartcrawler"

_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-")
_METADATA = ("meta", "base", "link")
_FRAMES = ("frame", "iframe")
_CONTROLS = ("input", "select", "textarea", "button")
_INDEXED = ",".join([*_METADATA, *_FRAMES, *_CONTROLS, "form", "label"])


class Page:
    """An HTML reply as a browser parses it, without running its scripts.

    `document` is the whole tree and `body` its visible part.
    """

    def __init__(
        self, address: Address, content: bytes, headers: Mapping[str, str] | None = None, *, rendered: bool = False
    ) -> None:
        self.address = address
        self.rendered = rendered
        self.headers = headers or {}
        html, encoding = decode(content, self.headers.get("content-type", ""), address.url)
        self.source = html
        self.encoding = output_encoding(encoding)
        self.document, self.cut_by = markup.parse(html)
        # Each search walks the whole tree, so the few elements that most pages are asked for are found in one.
        self._index = [(node.tag, node) for node in self.document.css(_INDEXED)]
        self._head_tags = self.metadata.css("meta,base[href],link[rel~=canonical i]")

    @cached_property
    def metadata(self) -> LexborNode | LexborHTMLParser:
        """The part that holds <meta>, <base> and <link>: the head, unless one of them stands elsewhere."""
        head = self.document.head
        parents = {node.parent.mem_id for node in self._indexed(*_METADATA) if node.parent}
        return head if head and parents <= {head.mem_id} else self.document

    @cached_property
    def base(self) -> str:
        url = self.address.url.partition("#")[0]
        href = next((attribute(tag, "href") for tag in self._head_tags if tag.tag == "base"), "")
        if not href:
            return url
        try:
            base = ada_url.join_url(url, href)
        except ValueError:
            return url
        return url if base.startswith(("data:", "javascript:")) else base.partition("#")[0]

    @cached_property
    def title(self) -> str:
        title = self.document.css_first("title")
        if title is None or any(parent.tag == "svg" for parent in markup.ancestors(title)):
            title = self.document.css_first("h1")
        return text.text_of(title)[:300] if title else ""

    @cached_property
    def headline(self) -> str:
        """The title and the first heading."""
        heading = self.body.css_first("h1") or self.body.css_first("h2")
        return f"{self.title} {text.text_of(heading)[:300]}" if heading else self.title

    @cached_property
    def language(self) -> str:
        root = self.document.root
        code = attribute(root, "lang")[:2].lower() if root else ""
        return code if code.isascii() and code.isalpha() and code != "en" else ""

    @cached_property
    def body(self) -> LexborNode:
        source = self.document.body or self.document.css("html")[0]
        body = source.clone()
        text.lay_out(body)
        return body

    @cached_property
    def lines(self) -> list[str]:
        return text.lines_of(self.body)

    @cached_property
    def text(self) -> str:
        whole = " ".join(self.lines)
        if len(whole) > limits.TEXT_CHARACTERS:
            self.cut_by.add("text")
        return whole[: limits.TEXT_CHARACTERS]

    @property
    def form_elements(self) -> list[LexborNode]:
        return self._indexed("form")

    @cached_property
    def controls(self) -> list[LexborNode]:
        found = self._indexed(*_CONTROLS)
        if len(found) > limits.CONTROLS:
            self.cut_by.add("controls")
        return found[: limits.CONTROLS]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The text of the <label> for each control id."""
        found = [label for label in self._indexed("label") if "for" in label.attrs][: limits.CONTROLS]
        return {attribute(label, "for"): links.label_of(label) for label in reversed(found)}

    @cached_property
    def outline(self) -> str:
        """The title and the names of the controls, which stay the same between views of one page."""
        return " ".join([self.title, *(attribute(control, "name") for control in self.controls)])

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.blake2b(f"{self.outline}\n{self.text}".encode(), digest_size=8).hexdigest()

    @cached_property
    def links(self) -> list[Link]:
        """Every link of the page, repeats included."""
        found = links.anchors(self._anchors, self.document, self.base, self.encoding, self.cut_by, routes=self.rendered)
        if len(found) > limits.LINKS:
            self.cut_by.add("links")
        scope = self.document if self._indexed(*_FRAMES) else self.metadata
        found = [*found[: limits.LINKS], *links.embedded(scope, self.base, self.encoding)]
        return [*found, Link(self.refresh, kind="refresh")] if self.refresh else found

    def has_more_links_than(self, count: int) -> bool:
        """Return True if the page has more links than `count`. This is quicker than counting many `links`."""
        first = list(islice((node for node in self._anchors if node.tag == "a"), count + 1))
        if len(first) > count and all(attribute(node, "href").startswith(("/", "http")) for node in first):
            return True
        return len(self.links) > count

    @cached_property
    def refresh(self) -> Address | None:
        contents = [self.headers.get("refresh", ""), *self._metas("http-equiv", "refresh")]
        targets = (links.refresh_target(content, self.base, self.encoding) for content in contents)
        return next(filter(None, targets), None)

    @cached_property
    def canonical(self) -> Address | None:
        href = next((attribute(tag, "href") for tag in self._head_tags if tag.tag == "link"), "")
        return resolve(href, self.base, self.encoding) if href else None

    @cached_property
    def directives(self) -> set[str]:
        """The directives, such as 'nofollow', that robots meta tags and X-Robots-Tag headers give this crawler."""
        contents = [*self._metas("name", "robots"), *self._metas("name", ROBOT_NAME)]
        for header in self.headers.get("x-robots-tag", "").lower().splitlines():
            applies = True
            for part in header.split(","):
                agent, colon, rest = (piece.strip() for piece in part.partition(":"))
                if colon and " " not in agent and not agent.startswith(_DIRECTIVES_WITH_VALUES):
                    applies, part = agent == ROBOT_NAME, rest
                if applies:
                    contents.append(part)
        found = set(re.split(r"[\s,;]+", re.sub(r":\s*\w+", "", " ".join(contents).lower())))
        return found | {"noindex", "nofollow"} if "none" in found else found

    @cached_property
    def _anchors(self) -> list[LexborNode]:
        return self.document.css("a[href],area[href]")

    def _indexed(self, *tags: str) -> list[LexborNode]:
        return [node for tag, node in self._index if tag in tags]

    def _metas(self, selector: str, name: str) -> list[str]:
        return [
            attribute(tag, "content")
            for tag in self._head_tags
            if attribute(tag, selector).strip().lower() == name and tag.parent and tag.parent.tag != "noscript"
        ]


def json_ld(page: Page, *, nested: bool = False) -> Iterator[dict[str, Any]]:
    """Yield the things that the page's JSON-LD describes, and optionally those inside them. Skip broken blocks."""
    waiting: deque[Any] = deque()
    for script in page.document.css('script[type*="ld+json" i]'):
        try:
            waiting.append(json.loads(script.text(), strict=False))
        except (ValueError, RecursionError):
            continue
    while waiting:
        value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, dict):
            yield value
            waiting.extend(value.values() if nested else [value.get("@graph"), value.get("mainEntity")])
