"""A record's own page."""

from collections.abc import Collection

from selectolax.lexbor import LexborNode

from smartcrawler.pages.page import Page
from smartcrawler.pages.text import lines_of, text_of
from smartcrawler.pages.words import STOP_WORDS, fold, stem, stems, words
from smartcrawler.surfacing.html.fields import page_fields
from smartcrawler.surfacing.html.rows import NO_TITLE, Result

_MAIN = ("main,[role=main]", "article", "#content,#main,.content")
_FRAME = "nav,aside,footer,select,button,[role=navigation],[role=banner],[role=contentinfo],.breadcrumbs,.breadcrumb"
_TEXT_LENGTH = 100_000
_COMPARED_LINES = 2000


def read_details(page: Page, listed: Result, frame_lines: Collection[str]) -> Result:
    """The record in full. `frame_lines` are the folded lines that the site shows on other pages too."""
    main = _main_part(page)
    data = listed.data | page_fields(page, main)
    headings = [text_of(node) for node in main.css("h1,h2")[:2]]
    for node in reversed(main.css(_FRAME if main.tag != "body" else f"{_FRAME},body > header")):
        node.decompose()
    text = " ".join(line for line in lines_of(main) if fold(line) not in frame_lines)
    titles = [title for title in (str(data.get("name", "")), *headings, page.title) if fold(title) not in frame_lines]
    return Result(listed.address, _best_title(titles, listed.title), text[:_TEXT_LENGTH] or listed.text, data)


def is_same_record(page: Page, listed: Result, frame_lines: Collection[str]) -> bool:
    """Whether a page is about the record that its row showed, as a notice or a home page is not."""
    if NO_TITLE.fullmatch(listed.title):
        return True
    lines, row_text = [fold(line) for line in page.lines[:_COMPARED_LINES]], fold(listed.text)
    if lines and all(line in frame_lines for line in lines):
        return False
    # A form's page may show some records, whose lines then pass for the frame.
    own = " ".join(line for line in lines if line not in frame_lines or line in row_text)
    said = set(map(stem, words(f"{page.title} {own[:_TEXT_LENGTH]}")))
    title, row = stems(listed.title), stems(listed.text)
    return not title or any(2 * len(shown & said) > len(shown) for shown in (title, row))


def repeats_row(page: Page, listed: Result) -> bool:
    """Whether the page has most of what the record's row says besides its title."""
    said = set(words(listed.text)) - set(words(listed.title)) - STOP_WORDS
    return 2 * len(said.intersection(words(page.text))) > len(said) > 1


def adds_little(detailed: Result, listed: Result) -> bool:
    """Whether the list showed the record in full."""
    told = set(words(" ".join(map(str, detailed.data.values())) if listed.data else detailed.text))
    return len(told - set(words(listed.text))) <= 0.1 * len(told)


def _main_part(page: Page) -> LexborNode:
    body = page.body.clone()
    return next((found[0] for selector in _MAIN if len(found := body.css(selector)) == 1), body)


def _best_title(titles: list[str], listed: str) -> str:
    """A title that shares nothing with the result row's is the site's, not the record's."""
    wanted = {word for word in words(listed) if not word.isdigit()}
    if not wanted:
        return next(filter(None, titles), listed)
    fitting = (title for title in titles if len(wanted.intersection(words(title))) >= 0.7 * len(wanted))
    return next(fitting, listed).rstrip("¶ ")[:300] if listed.endswith(("…", "...")) else listed
