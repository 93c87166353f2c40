"""Which crawled keyword a search term means."""

from collections.abc import Iterable

from smartcrawler.pages.words import fold, is_unspaced, stem, unaccented, without_stop_words

_MIN_RESPELLED_LENGTH = 3  # a suggestion may be bolder than a match
_MIN_MISSPELT_LENGTH = 4
# A changed letter often makes another short word, as 'bard' is; a longer one is likelier a slip.
_MIN_WRONG_LETTER_LENGTH = 6


def closest_keyword(term: str, keywords: Iterable[str]) -> str | None:
    """The keyword that the term is a form of, contains or misspells.

    >>> [closest_keyword(term, ["bird", "music"]) for term in ("Birds", "bird watching", "brids", "bard")]
    ['bird', 'bird', 'bird', None]
    """
    similarity, keyword = max(((_similarity(term, keyword), keyword) for keyword in keywords), default=(0.0, None))
    return keyword if similarity > 0 else None


def respelled(term: str, keywords: Iterable[str]) -> str | None:
    """Correct each word of the term that is one edit from a keyword's word. Return None if there is none.

    >>> [respelled(term, ["Bird", "music"]) for term in ("birf", "brd song", "brids", "birds", "board")]
    ['bird', 'bird song', 'bird', None, None]
    """
    known = {stem(word): word for keyword in keywords for word in without_stop_words(keyword)}

    def meant(word: str) -> str:
        if len(word) < _MIN_RESPELLED_LENGTH or stem(word := fold(word)) in known:
            return word
        near = (right for root, right in known.items() if _is_one_edit(word, right) or _is_one_edit(stem(word), root))
        return next(near, word)

    corrected = " ".join(map(meant, term.split()))
    return corrected if fold(corrected) != fold(term) else None


def _is_one_edit(word: str, other: str) -> bool:
    """Whether one letter is wrong, missing or added, or two are swapped."""
    at = next(
        (n for n, (one, two) in enumerate(zip(word, other, strict=False)) if one != two), min(len(word), len(other))
    )
    first, second = word[at:], other[at:]
    is_swap = first[:2] == second[:2][::-1] and first[2:] == second[2:]
    return is_swap or first[1:] in (second, second[1:]) or first == second[1:]


def _similarity(term: str, keyword: str) -> float:
    if fold(term) == fold(keyword):
        return 2.0
    if is_unspaced(keyword) and fold(keyword) in fold(term):
        return len(keyword) / len(term)
    asked, stored = without_stop_words(term), without_stop_words(keyword)
    if not (asked and stored):
        return 0.0
    fewer, more = sorted((asked, stored), key=len)
    matches = [max(_match(word, other) for other in more) for word in fewer]
    return sum(matches) / len(more) if all(matches) else 0.0


def _match(word: str, other: str) -> float:
    if stem(word) == stem(other):
        return 1.0
    pairs = ((unaccented(word), unaccented(other)), (stem(word), stem(other)))
    return 0.8 if any(_is_slip(*sorted(pair, key=len)) for pair in pairs) else 0.0


def _is_slip(shorter: str, longer: str) -> bool:
    """Whether two letters are swapped, one is doubled or, in a long word, one is wrong or missing."""
    if len(shorter) < _MIN_MISSPELT_LENGTH or len(longer) - len(shorter) > 1 or shorter[0] != longer[0]:
        return False
    at = next((n for n, letter in enumerate(shorter) if letter != longer[n]), len(shorter))
    is_long = len(longer) >= _MIN_WRONG_LETTER_LENGTH
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :] and (is_long or longer[at] == longer[at - 1])
    is_swap = shorter[at : at + 2] == longer[at : at + 2][::-1] and shorter[at + 2 :] == longer[at + 2 :]
    return is_swap or (is_long and shorter[at + 1 :] == longer[at + 1 :])
