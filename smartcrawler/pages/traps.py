"""Links that lead to no page, and URL spaces that never end."""

import re
from collections import Counter
from functools import lru_cache
from urllib.parse import unquote

from smartcrawler import limits
from smartcrawler.languages import word_list
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import Address, extension, parameters
from smartcrawler.pages.words import words

_NOT_PAGES = frozenset(
    """7z apk avi avif bin bmp bz2 css csv db deb dmg doc docx eot eps epub exe flac flv gif gz ico ics iso jar
    jpeg jpg js json m4a mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg otf pdf png ppt pptx ps rar rpm rss rtf
    svg swf tar tgz tif tiff tsv ttf txt wav webm webp whl wmv woff woff2 xls xlsx xml xz zip""".split()
)
_CALENDAR_WORDS = frozenset(word[:length] for word in word_list("calendar") for length in (3, None))
_NUMBER = re.compile(r"[^/]*\d[^/]*")
_NUMBERED_NAME = re.compile(r"[^\W\d]{0,10}[-_]?#(?:\.\w+)?")
_MAX_CACHED_LINKS = 2048  # whose verdicts are kept, since a result's link is judged several times
_MAX_NEW_LINES_PER_PAGE = 20
_MAX_REMEMBERED_LINES = 300_000


def trap_in(link: Link) -> str | None:
    """Return the reason why a harmless link is not worth a request, or None."""
    return _trap_in(link.address, is_description=link.kind == "sitemap" or link.kind in TO_ENDPOINTS)


@lru_cache(maxsize=_MAX_CACHED_LINKS)
def _trap_in(address: Address, *, is_description: bool) -> str | None:
    if not is_description and extension(address) in _NOT_PAGES:
        return "not_a_page"
    segments = [segment for segment in address.path.split("/") if segment]
    if len(segments) > limits.SEGMENT_REPEATS:
        repeats = Counter(segment for segment in segments if not segment.isdigit())
        if len(segments) > limits.PATH_SEGMENTS or max(repeats.values(), default=0) > limits.SEGMENT_REPEATS:
            return "repeating_path"
    return None


def families(address: Address) -> tuple[str, str]:
    """Return two patterns that the URL fits: one for its exact shape, and one for its part of the site.

    >>> from smartcrawler.pages.urls import locate
    >>> families(locate("http://example.org/events/2024/05?view=day"))
    ('/events/#/#?view', '/events/*')
    """
    path = _NUMBER.sub(lambda segment: re.sub(r"[\da-f]*\d[\da-f]*", "#", segment[0]), address.path)
    shape = f"{path}?{'&'.join(parameters(address.key))}" if address.query else path
    top, slash, _ = path[1:].partition("/")
    return shape, f"/{top}/*" if slash else f"/{top}?*"


def kind_of(address: Address) -> str:
    """Return the pattern that the URL shares with those of like pages, be they named by numbers or by words.

    >>> from smartcrawler.pages.urls import locate
    >>> [kind_of(locate(f"http://example.org/{path}")) for path in ("birds/heron/", "item-7.html", "show?id=7")]
    ['/birds/*', '/item-#.html', '/show?id']
    """
    path, mark, names = families(address)[0].partition("?")
    folder, _, name = path.rstrip("/").rpartition("/")
    is_fixed = _NUMBERED_NAME.fullmatch(name) or (mark and "#" not in name)
    return f"{folder}/{name if is_fixed else '*'}{mark}{re.sub(r'[0-9]+', '#', names)}"


class Novelty:
    """The lines seen so far, which tell a page with news from one that only varies dates, numbers or its URL."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def is_new(self, address: Address, lines: list[str]) -> bool:
        if len(self._seen) > _MAX_REMEMBERED_LINES:
            self._seen.clear()
        ignored = _CALENDAR_WORDS.union(words(unquote(address.key)))
        new = 0
        for line in lines:
            if (verbatim := hash((address.site, line))) in self._seen:  # as a site's menus are
                continue
            self._seen.add(verbatim)
            said = frozenset(word for word in words(line[:300]) if word.isalpha()) - ignored
            if said and (digest := hash((address.site, said))) not in self._seen:
                self._seen.add(digest)
                if (new := new + 1) == _MAX_NEW_LINES_PER_PAGE:
                    break
        return new > 0
