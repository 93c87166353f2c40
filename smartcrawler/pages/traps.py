"""Links that a guest does not follow, and URL spaces that never end."""

import re
from collections import Counter
from functools import lru_cache
from urllib.parse import unquote

from smartcrawler import limits
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import Address, extension, parameters
from smartcrawler.pages.words import words

_VERB = (
    r"(?:log|sign)[-_ ]?(?:out|off)|delete|remove|destroy|purge|unsubscribe|(?:up|down)?vote(?:[-_]?(?:up|down))?"
    r"|add[-_ ]?(?:to|2)[-_ ]?(?:cart|basket|bag|wish[-_]?list|favou?rites?|compare)|checkout|buy[-_ ]?now"
    r"|abmelden|ausloggen|d[eé]connexion|cerrar[-_ ]sesi[oó]n"
)
_OBJECT = r"(?:[-_]?(?:item|post|comment|user|account|entry|record|product|file|page|all))?"
_ACTING_PATH = re.compile(
    r"/(?!vote/\d+/(?!up|down|yes|no|for|against|cast|add|submit)[a-z]{4})"  # but not an election's results
    rf"(?:(?:user|account|item|post|comment)[-_]?|special:user)?(?:{_VERB}){_OBJECT}(?:[-_]\d+)?(?:\.\w+)?(?:/|$)"
    r"|/(?:cart|basket|wishlist)(?:\.\w+)?/(?:add|clear|empty|update)\b|/(?:un)?(?:like|follow)/\d"
    r"|/(?:flag/)?unflag/|/flag/flag/|/(?:posts?|comments?)/(?:\d+/)?flag\b",
    re.I,
)
_ACTING_QUERY = re.compile(
    rf"(?:^|&)(?:(?:{_VERB}){_OBJECT}(?:[-_]?id)?(?:=|$)|_wpnonce=|(?:action|act|do|op|cmd|mode|task|_method)="
    rf"(?:\w+[._])?(?:{_VERB}|add|del|edit|save|buy|like|subscribe|rollback|revert|(?:un)?watch)(?![a-z]))",
    re.I,
)
_ACTING_ANCHOR = re.compile(rf"\W*(?:{_VERB}|flag)(?: (?:this|my|all|as)\b.*)?{_OBJECT.replace('-_', ' ')}\W*", re.I)
AGREEING_LABEL = re.compile(
    r"\W*(?:(?:yes|ok|ja|oui|s[íi])\W+)?(?:"
    r"(?:i|we) (?:(?:have )?(?:read|understand|understood)\b.{0,60}?)?(?:agree|accept|consent)\b.*"
    r"|i (?:understand|have (?:read|understood))(?: (?:and|the|these|it|them)\b.*)?"
    r"|(?:agree|accept)(?: (?:and|&|to|all|the|these|terms|conditions|cookies|licen[cs]e|disclaimer)\b.*)?"
    r"|ich (?:stimme\b.{0,60}\bzu|akzeptiere)\b.*|(?:\w+ )?(?:zustimmen|akzeptieren|einverstanden)(?: und .*)?"
    r"|(?:j['’]accepte|accepter|acepto|aceptar|aceito|aceitar|concordo|accetto|accetta|akceptuję|zgadzam się)\b.*"
    r"|(?:ik ga )?akkoord|(?:я )?(?:соглас(?:ен|на)|принимаю)\b.*"
    r"|我?同意(?:する|します|して.*|并.*)?|동의(?:합니다|함)?"
    r")\W*",
    re.I,
)
_TERMS = r"(?:terms|tos|conditions|disclaimer|licen[cs]e|eula|agreement|policy|cookies?)"
AGREEING_NAME = re.compile(
    rf"(?:i[-_]?)?agreed?|(?:agree|accept)(?:e?d)?[-_/]?(?:to[-_]?)?{_TERMS}"
    rf"|{_TERMS}[-_/]?(?:agree|accept)(?:e?d)?",
    re.I,
)
_AGREEING_PATH = re.compile(rf"/(?:{AGREEING_NAME.pattern}|accept)(?:\.\w+)?(?:/|$)", re.I)
_AGREEING_QUERY = re.compile(
    rf"(?:^|&)(?:(?:{AGREEING_NAME.pattern})=(?!0|no|false|&|$)"
    rf"|(?:accept|consent|terms|tos|disclaimer|eula)=(?:1|y(?:es)?|true|on|ok)(?:&|$)"
    rf"|(?:{_TERMS}|action|do|op|cmd)=(?:agree|accept)(?:e?d)?(?:[-_]?{_TERMS})?(?:&|$))",
    re.I,
)
_CHALLENGE_ANSWER = re.compile(
    r"pass[-_]?challenge|/cdn-cgi/challenge|[?&]__cf_chl"
    r"|(?:challenge|captcha|\bpow)[-_/](?:pass|verify|answer|solve|submit)\b"
    r"|[?&](?:challenge|pow)(?:_?id)?=.*&(?:nonce|response|solution)=",
    re.I,
)
_SETTING = re.compile(
    r"(?:^|[^a-z])(?:set|change|switch)[-_]?(?:lang(?:uage)?|locale|theme|currency|cookie|pref(?:erence)?s?)(?![a-z])",
    re.I,
)
_NOT_PAGES = frozenset(
    """7z apk avi avif bin bmp bz2 css csv db deb dmg doc docx eot eps epub exe flac flv gif gz ico ics iso jar
    jpeg jpg js json m4a mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg otf pdf png ppt pptx ps rar rpm rss rtf
    svg swf tar tgz tif tiff tsv ttf txt wav webm webp whl wmv woff woff2 xls xlsx xml xz zip""".split()
)
_CALENDAR_WORDS = frozenset(
    word[:length]
    for word in """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday januar februar märz mai juni juli oktober dezember
    janvier février mars avril juin juillet août septembre octobre novembre décembre enero febrero marzo
    abril mayo junio julio agosto septiembre octubre noviembre diciembre""".split()
    for length in (3, None)
)
_NUMBER = re.compile(r"[^/]*\d[^/]*")
_RECENT_LINKS = 2048  # whose verdicts are kept, since a result's link is judged several times
_LINES_COMPARED = 20
_REMEMBERED_LINES = 300_000


def acts(address: Address) -> bool:
    """Whether requesting this URL would do something, such as log out, fill a cart or accept terms.

    >>> from smartcrawler.pages.urls import locate
    >>> acts(locate("http://example.org/cart/add/7")), acts(locate("http://example.org/cartography"))
    (True, False)
    """
    query = address.query
    writes = _ACTING_PATH.search(unquote(address.path)) or (query and _ACTING_QUERY.search(query))
    return bool(writes or accepts_terms(address) or _CHALLENGE_ANSWER.search(address.key, len(address.site)))


def is_harmless(address: Address) -> bool:
    """Whether requesting this URL neither acts nor changes a setting."""
    return not (acts(address) or changes_setting(address))


def accepts_terms(address: Address) -> bool:
    return bool(_AGREEING_PATH.search(address.path) or _AGREEING_QUERY.search(address.query))


def changes_setting(address: Address) -> bool:
    """Whether requesting this URL would change how the site answers from then on, as a language switch does."""
    return bool(_SETTING.search(address.key[len(address.site) :]))


def is_a_page(address: Address) -> bool:
    """Whether a record's link is worth a request. A setting in it is the site's own way to show the record."""
    return reason_to_skip(Link(address)) in (None, "setting")


def reason_to_skip(link: Link) -> str | None:
    by_address = _reason_in(link.address, is_description=link.kind == "sitemap" or link.kind in TO_ENDPOINTS)
    return by_address if by_address == "acts" else _reason_in_anchor(link.anchor) or by_address


@lru_cache(maxsize=_RECENT_LINKS)
def _reason_in_anchor(anchor: str) -> str | None:
    return "acts" if _ACTING_ANCHOR.fullmatch(anchor) else "agrees" if AGREEING_LABEL.fullmatch(anchor) else None


@lru_cache(maxsize=_RECENT_LINKS)
def _reason_in(address: Address, *, is_description: bool) -> str | None:
    if acts(address):
        return "acts"
    if not is_description and extension(address) in _NOT_PAGES:
        return "not_a_page"
    segments = [segment for segment in address.path.split("/") if segment]
    if len(segments) > limits.SEGMENT_REPEATS:
        repeats = Counter(segment for segment in segments if not segment.isdigit())
        if len(segments) > limits.PATH_SEGMENTS or max(repeats.values(), default=0) > limits.SEGMENT_REPEATS:
            return "repeating_path"
    return "setting" if changes_setting(address) else None


def families(address: Address) -> tuple[str, str]:
    """Two sets of URLs that this one belongs to: those of its exact shape, and its part of the site.

    >>> from smartcrawler.pages.urls import locate
    >>> families(locate("http://example.org/events/2024/05?view=day"))
    ('/events/#/#?view', '/events/*')
    """
    path = _NUMBER.sub(lambda segment: re.sub(r"[\da-f]*\d[\da-f]*", "#", segment[0]), address.path)
    shape = f"{path}?{'&'.join(parameters(address.key))}" if address.query else path
    top, slash, _ = path[1:].partition("/")
    return shape, f"/{top}/*" if slash else f"/{top}?*"


class Novelty:
    """Tells pages that say something new from those that only vary dates, numbers or their own URL."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def is_new(self, address: Address, lines: list[str]) -> bool:
        if len(self._seen) > _REMEMBERED_LINES:
            self._seen.clear()
        ignored = _CALENDAR_WORDS.union(words(unquote(address.key)))
        new = 0
        for line in lines:
            said = frozenset(word for word in words(line[:300]) if word.isalpha()) - ignored
            if said and (digest := hash((address.site, said))) not in self._seen:
                self._seen.add(digest)
                if (new := new + 1) == _LINES_COMPARED:
                    break
        return new > 0
