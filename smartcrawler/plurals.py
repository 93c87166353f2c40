"""Numbers with their nouns, and other bits of grammar for messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "site"), counted(1200, "query", "queries")
    ('1 site', '1,200 queries')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def as_sentence(text: str) -> str:
    """
    >>> as_sentence("there is no job 7"), as_sentence("")
    ('There is no job 7.', '')
    """
    return text and text[0].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
