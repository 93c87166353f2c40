"""The demo's repository, which says that it runs DSpace and gives its records by OAI-PMH."""

from collections.abc import Mapping
from datetime import UTC, datetime

from smartcrawler.demo.holdings import REPOSITORY, Book

_DUBLIN_CORE = 'xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/"'


def oai_reply(url: str, given: Mapping[str, str]) -> str:
    """Answer a request to the repository whose home page is at `url`. Its records never change."""
    verb, now = given.get("verb", ""), datetime.now(UTC)
    answers = {
        "Identify": f"<repositoryName>Early bird books</repositoryName><baseURL>{url}oai/request</baseURL>",
        "ListMetadataFormats": "<metadataFormat><metadataPrefix>oai_dc</metadataPrefix></metadataFormat>",
        "ListRecords": "".join(_record(url, number, book) for number, book in enumerate(REPOSITORY, 1)),
    }
    answer = f"<{verb}>{answers[verb]}</{verb}>" if verb in answers else '<error code="badVerb"/>'
    return (
        '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        f"<responseDate>{now:%Y-%m-%dT%H:%M:%SZ}</responseDate>{answer}</OAI-PMH>"
    )


def _record(url: str, number: int, book: Book) -> str:
    fields = [
        *zip(("title", "creator", "date", "subject"), book, strict=True),
        ("type", "Book"),
        ("identifier", f"{url}handle/1/{number}"),
        ("identifier", f"{url}bitstream/1/{number}/contents.txt"),
    ]
    header = f"<header><identifier>oai:books:1/{number}</identifier><datestamp>2020-01-01</datestamp></header>"
    described = "".join(f"<dc:{name}>{value}</dc:{name}>" for name, value in fields)
    return f"<record>{header}<metadata><oai_dc:dc {_DUBLIN_CORE}>{described}</oai_dc:dc></metadata></record>"
