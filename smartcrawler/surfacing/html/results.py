"""The records on a result page: the repeated rows that the empty page lacks."""

from collections import Counter
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from smartcrawler.pages.links import Link, label_of
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import clean, lines_of
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import Address, parameters
from smartcrawler.pages.words import fold, words
from smartcrawler.surfacing.html import layout
from smartcrawler.surfacing.html.empty_page import EmptyResultPage
from smartcrawler.surfacing.html.fields import is_header
from smartcrawler.surfacing.html.layout import Anchor, Row, Signature
from smartcrawler.surfacing.html.paging import is_pager_label
from smartcrawler.surfacing.html.record_links import RecordLinks
from smartcrawler.surfacing.html.rows import NO_TITLE, Result, read_row, row_text

_TITLE_TAGS = {"h1", "h2", "h3", "h4", "h5", "b", "strong", "dt"}
# In characters, all set by hand.
_TEXT_CREDIT = 300  # the most of a row's text that counts towards its list's score
_ROW_CREDIT = 20  # what a row counts besides its text
_TELLING_ROW = 50  # from which a row says more than a sort or facet link


@dataclass
class _Candidate:
    signature: Signature
    rows: list[tuple[Anchor | None, Row]]
    score: float


class ResultReader:
    """Reads one source's result pages, and learns where in them its records stand."""

    def __init__(self, query_field: str | None) -> None:
        self.empty_page = EmptyResultPage()
        self._query_field = query_field
        self.links = RecordLinks()
        self._wins: Counter[Signature] = Counter()

    def has_known_list(self, page: Page) -> bool:
        return not self._wins.keys().isdisjoint(layout.link_groups(page))

    def read(self, page: Page, query: str) -> list[Result]:
        empty_page = self.empty_page
        seems_empty = empty_page.is_within(page, query)
        if seems_empty and (empty_page.says_nothing_found or empty_page.is_all_of(page, query)):
            return []
        linked = (self._linked(page, query, *group, seems_empty) for group in layout.link_groups(page).items())
        best = max(filter(None, linked), key=lambda candidate: candidate.score, default=None)
        if not (best and best.signature in self._wins):
            plain = filter(None, (self._unlinked(query, *group) for group in layout.sibling_groups(page).items()))
            rival = max(plain, key=lambda candidate: candidate.score, default=None)
            best = rival if rival and (best is None or _outnumbers(rival, best)) else best
        if best is None:
            return []
        if len(best.rows) > 1:
            self._wins[best.signature] += 1
        return self._results(best, query)

    def _linked(
        self, page: Page, query: str, signature: Signature, anchors: list[Anchor], seems_empty: bool
    ) -> _Candidate | None:
        if layout.is_in_frame(signature) or all(anchor.address.key in self.empty_page.links for anchor in anchors):
            return None
        usable = [anchor for anchor in anchors if not _acts_or_pages(anchor, page)]
        rows = layout.rows_around(usable)
        if not rows or len({anchor.address.key for anchor, _ in rows}) < 0.8 * len(rows):
            return None
        texts = [row_text(row) for _, row in rows]
        searches = sum(self._is_search(anchor.address, page) for anchor, _ in rows)
        # Sort and facet links repeat the search, and so do the records of some sites, but those come with text.
        is_telling = len(rows) > 1 and min(map(len, texts)) >= _TELLING_ROW
        if 2 * searches > len(rows) and not (is_telling or signature in self._wins):
            return None
        matching = share_with(query, texts)
        is_on_empty_page = signature in self.empty_page.signatures
        if is_on_empty_page and seems_empty and matching < 0.5:
            return None
        is_unlike_a_row = self._wins or is_on_empty_page or rows[0][1][0].tag not in layout.ROW_TAGS
        if len(rows) == 1 and signature not in self._wins and not matching and is_unlike_a_row:
            return None
        score = self._score(signature, texts, matching)
        score *= 1.3 if _TITLE_TAGS.intersection(signature[-3:]) else 1
        score *= 1 if NO_TITLE.fullmatch(label_of(rows[0][0].node)) else 1.1
        score *= 0.05 if is_on_empty_page and matching < 0.5 and signature not in self._wins else 1
        return _Candidate(signature, list(rows), score)

    def _unlinked(self, query: str, signature: Signature, nodes: list[LexborNode]) -> _Candidate | None:
        is_known = signature in self._wins
        if layout.is_in_frame(signature) or not (is_known or len(nodes) > 1 or nodes[0].tag in layout.ROW_TAGS):
            return None
        rows = [(node, text) for node in nodes if (text := row_text([node])) and self._is_content(node, text, query)]
        texts = [text for _, text in rows]
        matching = share_with(query, texts)
        is_list = bool(rows) and (nodes[0].tag in layout.ROW_TAGS or len(rows) > 2 or matching == 1)
        if not (rows and (is_known or (is_list and (matching >= 0.5 or (not self._wins and len(rows) > 1))))):
            return None
        score = self._score(signature, texts, matching) * (1.5 if nodes[0].tag in layout.ROW_TAGS else 1)
        return _Candidate(signature, [(None, [node]) for node, _ in rows], score)

    def _score(self, signature: Signature, texts: list[str], matching: float) -> float:
        """The list is the group with the most text, the more so if it has the query or has been the list before."""
        amount = sum(min(len(text), _TEXT_CREDIT) + _ROW_CREDIT for text in texts)
        return amount * (1 + matching) * (4 if signature in self._wins else 1)

    def _is_content(self, node: LexborNode, text: str, query: str) -> bool:
        if node.css_first("form,select,input[type=text],input[type=search]") or is_header(node):
            return False
        linked = sum(len(clean(link.text())) for link in node.css("a[href]"))
        is_on_empty_page = all(
            fold(line) in self.empty_page.lines
            or " ".join(fold(line).replace(fold(query), "").split()) in self.empty_page.lines
            for line in lines_of(node)
        )
        return not is_on_empty_page and linked < 0.7 * len(text) and not is_pager_label(text)

    def _is_search(self, address: Address, page: Page) -> bool:
        if (address.site, address.path) != (page.address.site, page.address.path):
            return False
        given, own = parameters(address.key), parameters(page.address.key)
        return not given or self._query_field in given or 2 * len(given.keys() & own.keys()) > len(own) > 1

    def _results(self, best: _Candidate, query: str) -> list[Result]:
        anchors = [anchor for anchor, _ in best.rows if anchor]
        addresses = iter(self.links.cleaned([anchor.address for anchor in anchors], query))
        results = [read_row(anchor, next(addresses) if anchor else None, row) for anchor, row in best.rows]
        for result in results:
            result.address = result.address and self.links.first_seen(result.address, result.title)
        for node in layout.like_siblings([row for _, row in best.rows]) if anchors else ():
            if (text := row_text([node])) and self._is_content(node, text, query):
                results.append(read_row(None, None, [node]))
        return results


def share_with(query: str, texts: list[str]) -> float:
    """The share of the texts that have a word of the query, in some form."""
    starts = [word[: max(4, len(word) - 2)] for word in words(query)]
    return sum(any(start in fold(text) for start in starts) for text in texts) / len(texts) if texts else 0.0


def _acts_or_pages(anchor: Anchor, page: Page) -> bool:
    label = label_of(anchor.node)
    is_numbered_record = (
        label.isdigit()
        and anchor.address.path != page.address.path
        and anchor.node.parent is not None
        and anchor.node.parent.tag == "td"
    )
    if is_pager_label(label) and not is_numbered_record:
        return True
    return reason_to_skip(Link(anchor.address, label)) == "acts" or anchor.address.key == page.address.key


def _outnumbers(plain: _Candidate, linked: _Candidate) -> bool:
    """A few links among many rows are remarks on the rows, unless they are such rows themselves."""
    return (
        len(plain.rows) > len(linked.rows)
        and plain.score > 2 * linked.score
        and linked.rows[0][1][0].tag != plain.rows[0][1][0].tag
    )
