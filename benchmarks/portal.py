"""A portal of any size, with a JSON API and OAI-PMH. Each record is made up from its number."""

import json
import random
from http.server import BaseHTTPRequestHandler
from itertools import product
from urllib.parse import parse_qsl, urlsplit

PAGE_SIZE = 100
API, OAI = f"api/items?offset=0&limit={PAGE_SIZE}", "oai"
WORDS = ["".join(parts) for parts in product("ba ce di fo gu ha je ki lo mu na pe ri so tu va".split(), repeat=4)]
DUBLIN_CORE = 'xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/"'


def record(number: int, origin: str) -> dict:
    """About 360 bytes of JSON. As in real text, a few words are common and most are rare."""
    chance = random.Random(number).random
    words = [WORDS[int(len(WORDS) ** chance()) - 1] for _ in range(22)]
    return {
        "id": number,
        "title": f"{' '.join(words[:4]).capitalize()} {number}",
        "creator": f"{words[4].title()}, {words[5].title()}",
        "date": f"{1850 + number % 170}-{1 + number % 12:02}-{1 + number % 28:02}",
        "subject": words[6:8],
        "description": f"A bird from {' '.join(words[8:])}.",
        "url": f"{origin}/item/{number}",
    }


def portal(size: int, numbered_from: int = 0) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url, origin = urlsplit(self.path), f"http://{self.headers['Host']}"
            fields = dict(parse_qsl(url.query))
            start = int(fields.get("offset", fields.get("resumptionToken", 0)))
            numbers = range(start + 1, min(start + min(int(fields.get("limit", PAGE_SIZE)), PAGE_SIZE), size) + 1)
            records = [record(numbered_from + number, origin) for number in numbers]
            if url.path == "/api/items":
                self.answer(200, "application/json", json.dumps({"total": size, "results": records}))
            elif url.path == "/oai":
                self.answer(200, "text/xml", _oai(fields, records, origin, start + len(records), size))
            else:
                self.answer(404, "text/html", "Not found")

        def answer(self, status: int, media_type: str, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body := text.encode())))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments) -> None:
            pass

    return Handler


def _oai(fields: dict[str, str], records: list[dict], origin: str, end: int, size: int) -> str:
    verb = fields.get("verb", "")
    token = f'<resumptionToken completeListSize="{size}">{end if end < size else ""}</resumptionToken>'
    answers = {
        "Identify": f"<repositoryName>Birds</repositoryName><baseURL>{origin}/oai</baseURL>"
        "<protocolVersion>2.0</protocolVersion><earliestDatestamp>2020-01-01</earliestDatestamp>"
        "<deletedRecord>no</deletedRecord><granularity>YYYY-MM-DD</granularity>",
        "ListMetadataFormats": "<metadataFormat><metadataPrefix>oai_dc</metadataPrefix></metadataFormat>",
        "ListRecords": "".join(map(_as_dublin_core, records)) + token,
    }
    body = f"<{verb}>{answers[verb]}</{verb}>" if verb in answers else '<error code="badVerb"/>'
    if "from" in fields:
        body = '<error code="noRecordsMatch"/>'
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><request>{origin}/oai</request>{body}</OAI-PMH>'


def _as_dublin_core(fields: dict) -> str:
    pairs = [(name, fields[name]) for name in ("title", "creator", "date", "description")]
    pairs += [*(("subject", each) for each in fields["subject"]), ("identifier", fields["url"])]
    header = f"<header><identifier>oai:birds:{fields['id']}</identifier><datestamp>2020-01-01</datestamp></header>"
    values = "".join(f"<dc:{name}>{value}</dc:{name}>" for name, value in pairs)
    return f"<record>{header}<metadata><oai_dc:dc {DUBLIN_CORE}>{values}</oai_dc:dc></metadata></record>"
