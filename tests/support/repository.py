"""One collection of records, served by each protocol."""

import json
from dataclasses import dataclass, field
from html import escape

from tests.support.sites import BIRD_TEXT, Reply, as_json, as_xml, page, word

AUTHORS = ("Gould", "Lear", "Audubon")
DESCRIPTIONS = {
    "oai-pmh": "oai?verb=Identify",
    "sru": "sru",
    "opensearch": "os.xml",
    "opds": "opds",
    "ckan": "api/3/action/package_search?rows=0",
    "dcat": "data.json",
    "wordpress": "wp-json/wp/v2/types",
    "json": "collections/books/items",
}


def book(number):
    title = f"{word(number).title()} {('heron', 'wren')[number % 2]}"
    return {"id": f"B{number:04}", "title": title, "creator": AUTHORS[number % 3], "stamp": "2020-01-01"}


@dataclass
class Repository:
    size: int = 25
    page_size: int = 10
    deletions: str = "persistent"
    states_total: bool = True
    session: str = "a"
    """Tokens of another session have expired."""
    today: str = "2024-01-01"
    deleted: dict = field(default_factory=dict)

    def __post_init__(self):
        self.books = {number: book(number) for number in range(self.size)}

    def a_month_passes(self):
        """One record is new, one changed and two are gone."""
        self.today = "2024-02-01"
        self.books[self.size] = book(self.size) | {"stamp": self.today}
        self.books[3] |= {"creator": "Bewick", "stamp": self.today}
        for number in (4, 5):
            self.deleted[number] = self.books.pop(number) | {"stamp": self.today, "is_gone": True}

    def matching(self, query="", since=""):
        has_words = (b for b in self.books.values() if all(w in str(b).lower() for w in query.lower().split()))
        return [each for each in has_words if each["stamp"] >= since[:10]]

    def window(self, found, start, asked):
        return found[start : start + min(int(asked), self.page_size)]

    def oai(self, visit):
        def answer(body):
            return as_xml(
                f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><responseDate>{self.today}T10:00:00Z</responseDate>{body}</OAI-PMH>'
            )

        given = visit.given
        if given.get("verb") == "Identify":
            return answer(
                f"<Identify><deletedRecord>{self.deletions}</deletedRecord><granularity>YYYY-MM-DD</granularity></Identify>"
            )
        if given.get("verb") != "ListRecords" or ("resumptionToken" in given) == ("metadataPrefix" in given):
            return answer('<error code="badVerb"/>')
        session, start, since = given.get("resumptionToken", f"{self.session}|0|{given.get('from', '')}").split("|")
        if session != self.session:
            return answer('<error code="badResumptionToken">It has expired</error>')
        gone = [b for b in self.deleted.values() if b["stamp"] >= since and self.deletions != "no"]
        if not (found := gone + self.matching(since=since)):
            return answer('<error code="noRecordsMatch"/>')
        end = int(start) + self.page_size
        records = "".join(map(_oai_record, found[int(start) : end]))
        size = f' completeListSize="{len(found)}"' * self.states_total
        token = f"{session}|{end}|{since}" * (end < len(found))
        return answer(f"<ListRecords>{records}<resumptionToken{size}>{token}</resumptionToken></ListRecords>")

    def sru(self, visit):
        given = visit.given
        if given.get("operation") != "searchRetrieve":
            index = '<index><map><name set="dc">creator</name></map></index>'
            return as_xml(f"<explainResponse><version>1.2</version><record>{index}</record></explainResponse>")
        query = given["query"].replace("cql.allRecords=1", "").replace("dc.creator=", "").replace(" and ", " ")
        found = self.matching(query)
        shown = self.window(found, int(given.get("startRecord", 1)) - 1, given.get("maximumRecords", 10))
        records = "".join(f"<record><recordData>{escape(_marc(each))}</recordData></record>" for each in shown)
        return as_xml(
            f"<searchRetrieveResponse><numberOfRecords>{len(found)}</numberOfRecords><records>{records}</records></searchRetrieveResponse>"
        )

    def description(self, visit):
        template = "/feed?q={searchTerms}&amp;page={startPage?}&amp;n={count?}&amp;box={geo:box?}"
        return as_xml(
            f'<OpenSearchDescription><Url type="application/rss+xml" template="{template}"/></OpenSearchDescription>'
        )

    def rss(self, visit):
        """It counts its pages by the size that was asked for, though it gives fewer."""
        found, asked = self.matching(visit.given["q"]), int(visit.given["n"])
        shown = self.window(found, (int(visit.given["page"]) - 1) * asked, asked)
        items = "".join(
            f"<item><title>{b['title']}</title><link>/book/{b['id']}</link><author>{b['creator']}</author></item>"
            for b in shown
        )
        return as_xml(f"<rss><channel><totalResults>{len(found)}</totalResults>{items}</channel></rss>")

    def opds(self, visit):
        def section(title, query):
            return f'<entry><title>{title}</title><link type="application/atom+xml;profile=opds-catalog" href="/opds?{query}"/></entry>'

        if "by" not in visit.given:
            return as_xml(f"<feed>{''.join(section(name, f'by={name}') for name in (*AUTHORS, 'heron'))}</feed>")
        found, start = self.matching(visit.given["by"]), int(visit.given.get("at", 0))
        entries = "".join(
            f"<entry><title>{b['title']}</title><id>{b['id']}</id><author><name>{b['creator']}</name></author></entry>"
            for b in found[start : start + 5]
        )
        following = f'<link rel="next" href="/opds?by={visit.given["by"]}&amp;at={start + 5}"/>' * (
            start + 5 < len(found)
        )
        return as_xml(f"<feed>{following}{entries}</feed>")

    def ckan(self, visit):
        found = self.matching(visit.given.get("q", ""), visit.given.get("fq", "").partition("[")[2])
        shown = self.window(found, int(visit.given.get("start", 0)), visit.given["rows"])
        results = [
            {
                "id": b["id"],
                "name": b["id"],
                "title": b["title"],
                "tags": [{"name": b["creator"]}],
                "notes": "A book",
                "type": "dataset",
            }
            for b in shown
        ]
        return as_json({"success": True, "result": {"count": len(found), "results": results}})

    def dcat(self, visit):
        datasets = [
            {"identifier": b["id"], "title": b["title"], "publisher": {"name": b["creator"]}} for b in self.matching()
        ]
        return as_json({"dataset": datasets})

    def posts(self, visit):
        found, size = (
            self.matching(visit.given.get("search", ""), visit.given.get("modified_after", "")),
            self.page_size,
        )
        posts = [
            {"id": b["id"], "link": f"http://{visit.headers.get('host', 'museum.test')}/book/{b['id']}", "date": "2020-01-01", "title": {"rendered": b["title"]},
             "content": {"rendered": "<p>A book</p>"}, "_embedded": {"author": [{"name": b["creator"]}]}}
            for b in self.window(found, (int(visit.given["page"]) - 1) * size, size)
        ]  # fmt: skip
        totals = {"X-WP-Total": str(len(found)), "X-WP-TotalPages": str(-(-len(found) // size))}
        return Reply(json.dumps(posts), headers={"Content-Type": "application/json", **totals})

    def items(self, visit):
        found, start = self.matching(), int(visit.given.get("offset", 0))
        shown = self.window(found, start, visit.given.get("limit", 10))
        features = [{"id": b["id"], "properties": {"title": b["title"], "creator": b["creator"]}} for b in shown]
        following = [{"rel": "next", "href": f"{visit.path}?offset={start + len(shown)}"}] * (
            start + len(shown) < len(found)
        )
        return as_json(
            {"type": "FeatureCollection", "numberMatched": len(found), "features": features, "links": following}
        )

    def results(self, visit):
        found, start = self.matching(f"{visit.given['q']} {visit.given.get('by', '')}"), int(visit.given.get("at", 0))
        rows = "".join(
            f'<li><a href="/book/{b["id"]}">{b["title"]}</a> by {b["creator"]}' for b in found[start : start + 10]
        )
        asked = f"q={visit.given['q']}&by={visit.given.get('by', '')}"
        following = f'<a href="/search?{asked}&at={start + 10}">Next</a>' * (start + 10 < len(found))
        return page(
            "Results", f"<p>{len(found)} results</p><ul>{rows}</ul>{following}" if found else "No results found"
        )

    def pages(self, home=""):
        """The front page has only what is given."""
        items = [{"rel": "items", "type": "application/geo+json", "href": "/collections/books/items"}]
        return {
            "/": page("Bird library", BIRD_TEXT + home),
            "/oai": self.oai,
            "/sru": self.sru,
            "/os.xml": self.description,
            "/feed": self.rss,
            "/opds": self.opds,
            "/api/3/action/package_search": self.ckan,
            "/data.json": self.dcat,
            "/wp-json/wp/v2/types": as_json(
                {"post": {"slug": "post", "rest_base": "posts"}, "page": {"slug": "page", "rest_base": "pages"}}
            ),
            "/wp-json/wp/v2/posts": self.posts,
            "/collections": as_json({"collections": [{"itemType": "record", "links": items}]}),
            "/collections/books/items": self.items,
            "/search": self.results,
        }


FORM = '<main><form action="/search">Search the catalogue <input name="q"> <label>Author <input name="by"></label><button>Search</button></form></main>'


def _oai_record(each):
    if each.get("is_gone"):
        return f'<record><header status="deleted"><identifier>oai:x:{each["id"]}</identifier></header></record>'
    fields = f"<title>{each['title']}</title><creator>{each['creator']}</creator><subject>birds</subject><subject>art</subject>"
    return f"<record><header><identifier>oai:x:{each['id']}</identifier></header><metadata><dc>{fields}</dc></metadata></record>"


def _marc(each):
    fields = [("100", each["creator"] + ","), ("245", each["title"] + " /")]
    listed = "".join(f'<datafield tag="{tag}"><subfield code="a">{text}</subfield></datafield>' for tag, text in fields)
    return f'<record><controlfield tag="001">{each["id"]}</controlfield>{listed}</record>'
