"""Providers on loopback, as rough as their source code says that the real ones are."""

import json
import re
from dataclasses import dataclass, field

from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from smartcrawler.compat import zstd
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, as_json, page, word
from tests.support.webs import Catalogue


def deep_site(number):
    home = page(f"Bird site {word(number)}", f"{BIRD_TEXT}<p>{word(number)}</p><main>{SEARCH_FORM}</main>")
    return {"/": home, "/search": Catalogue(size=5).results}


@dataclass
class Wikipedia:
    """Its search always has another page, and the first batch of a site's backlinks holds no article."""

    refuses_articles: bool = False
    titles: set = field(default_factory=set)

    def api(self, visit):
        given = visit.given
        if given["list"] == "search":
            start = int(given["sroffset"])
            titles = [f"{given['srsearch']} {word(n)}" for n in range(start, start + int(given["srlimit"]))]
            more = {"sroffset": start + len(titles)}
        elif "eucontinue" in given:
            titles, more = [f"Citer {n} of {given['euquery'][2:]}" for n in range(2)], None
        else:
            titles, more = [], {"eucontinue": "500"}
        self.titles.update(titles)
        found = {"query": {given["list"]: [{"ns": 0, "title": title} for title in titles]}}
        return as_json(found | ({"continue": more} if more else {}))

    def article(self, visit):
        """It is long, has the keyword once, and cites two sites and two of Wikipedia's sisters."""
        if self.refuses_articles:
            return Reply("Please respect our robot policy", 403)
        number = sum(n * byte for n, byte in enumerate(visit.path.encode()))
        hosts = [f"site{(number + n) % 300}.test" for n in range(2)] + ["commons.wikimedia.org", "en.wiktionary.org"]
        text = " ".join(word(number + n) for n in range(400))
        cited = "".join(f'<a rel="nofollow" href="http://{host}/">Bird atlas</a> ' for host in hosts)
        return page(word(number), f"<p>{text}</p>{cited}")

    @property
    def pages(self):
        return {"/w/api.php": self.api, "*": self.article}


def searxng(by_keyword, by_backlink):
    """It lists a suspended engine in every reply, and knows only the given hosts."""

    def search(visit):
        query = visit.given["q"]
        urls = by_backlink.get(query.strip('"'), []) if query.startswith('"') else by_keyword
        results = [{"url": url, "title": "Bird site", "content": "a bird"} for url in urls]
        listed = results if visit.given["pageno"] == "1" else []
        return as_json({"results": listed, "unresponsive_engines": [["brave", "Suspended: too many requests"]]})

    return {"/search": search}


def marginalia(urls, too_slow):
    """One query always runs out of time. Its first reply is a 429 without Retry-After, and errors are not JSON."""
    throttles = iter([Reply("QPM Limit Exceeded", 429)])

    def search(visit):
        if visit.given["query"] == too_slow:
            return Reply("Query Execution Failed", 504)
        found = [{"url": url, "title": "Bird site", "description": "a bird"} for url in urls]
        results = found if visit.given["query"] == "bird" else []
        return next(throttles, None) or as_json({"page": 1, "pages": 1, "results": results})

    return {"/search": search}


def mwmbl(urls):
    """It adds articles of Wikipedia to whatever it finds."""

    def search(visit):
        found = [{"url": url, "title": "Bird site", "content": "a bird", "engine": "mwmbl"} for url in urls]
        padding = {"url": "https://de.wikipedia.org/wiki/Bird", "title": "Bird", "content": "", "engine": "wikipedia"}
        return as_json({"results": [*found, padding]})

    return {"/search": search}


def datacite(descriptions):
    """Elasticsearch without stemming, which fails on stray punctuation. Two come on a page, and some lack a URL."""

    def search(visit):
        query, number = visit.given["query"], int(visit.given["page[number]"])
        query, *keywords = query.split(" OR keyword:")
        if re.search(r'["/:()!]', query + "".join(keywords)):
            return as_json({"errors": {"title": "Failed to parse query"}}, 400)
        patterns = [rf"\b{term.replace('*', '[a-z]*')}\b" for term in query.split()]
        entries = [{"url": url, "name": "Data", "description": text} for url, text in descriptions.items()]
        found = [{"attributes": e} for e in entries if all(re.search(p, e["description"]) for p in patterns)]
        return as_json({"data": found[2 * number - 2 : 2 * number], "meta": {"totalPages": (len(found) + 1) // 2}})

    return {"/reference-repositories": search}


def portals(entries):
    lines = "".join(
        json.dumps({"status": "active", "tags": []} | entry, ensure_ascii=False) + "\n" for entry in entries
    )
    return zstd.compress(lines.encode())


WIKIDATA = """
@prefix : <http://www.wikidata.org/entity/>. @prefix wdt: <http://www.wikidata.org/prop/direct/>.
@prefix wikibase: <http://wikiba.se/ontology#>. @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#>.
@prefix skos: <http://www.w3.org/2004/02/skos/core#>.
"""
BIRDS = """
:bird rdfs:label "bird"@en, "Vögel"@de, "oiseau"@fr, "aves"@es; skos:altLabel "avifauna"@en, "Vogel"@de, "🐦"@en;
    wdt:P171 :amniote; wikibase:sitelinks 250.
:musician rdfs:label "Charlie Parker"@en; skos:altLabel "Bird"@en; wikibase:sitelinks 300.
:shuttlecock rdfs:label "shuttlecock"@en; skos:altLabel "bird"@en; wdt:P279 :ball; wikibase:sitelinks 40.
:seabird rdfs:label "seabird"@en; wdt:P279 :bird; wikibase:sitelinks 60.
:poultry rdfs:label "poultry"@en; wdt:P279 :bird; wikibase:sitelinks 90.
:mascot rdfs:label "heraldic martlet"@en; wdt:P279 :bird; wikibase:sitelinks 3.
"""


def wikidata(databases=(), items=BIRDS):
    """A real SPARQL engine, with the prefixes that the query service declares. Its search service is a stand-in."""
    store, prefixes = Store(), dict(re.findall(r"@prefix (\w+): <(.*?)>", WIKIDATA))
    store.load(WIKIDATA + items, RdfFormat.TURTLE)

    def sparql(visit):
        query = visit.given["query"]
        if "wikibase:mwapi" not in query:
            return Reply(store.query(query, prefixes=prefixes).serialize(format=QueryResultsFormat.JSON))
        asked = json.loads(re.search(r'mwapi:srsearch (".*")', query)[1]).partition(" ")[2]
        found = ({"site": url, "itemLabel": "Q1", "itemDescription": text} for url, text in dict(databases).items())
        rows = [
            {n: {"type": "literal", "value": v} for n, v in x.items()} for x in found if asked in x["itemDescription"]
        ]
        return as_json({"results": {"bindings": rows}})

    return {"/": sparql}


def biotools(descriptions):
    """It needs every word, gives two tools a page whatever is asked, and answers a page past the end with 404."""

    def search(visit):
        given, number = visit.given, int(visit.given["page"])
        tools = [
            {"name": "Tool", "homepage": url, "description": text, "topic": None} for url, text in descriptions.items()
        ]
        found = [tool for tool in tools if set(given["q"].split()) <= set(tool["description"].split())]
        if given.get("format") != "json" or (found and 2 * number - 2 >= len(found)):
            return as_json({"detail": "Invalid page. That page contains no results."}, 404)
        following = f"?page={number + 1}" if 2 * number < len(found) else None
        return as_json({"count": len(found), "next": following, "list": found[2 * number - 2 : 2 * number]})

    return {"/": search}
