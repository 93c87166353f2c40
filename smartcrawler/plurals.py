"""Numbers with their nouns, for messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "site"), counted(1200, "query", "queries")
    ('1 site', '1,200 queries')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
