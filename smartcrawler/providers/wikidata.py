"""Wikidata, which knows databases on any subject, and what a keyword is called in other words and languages."""

import json
from typing import Any

from smartcrawler.pages.text import clean
from smartcrawler.providers.base import Answer, Hit, Provider, Query, as_plain_words

# Its search follows no subclasses: online database, database, digital library, biological and bibliographic database.
_DATABASES = "haswbstatement:" + "|".join(f"P31={each}" for each in "Q7094076 Q8513 Q212805 Q4117139 Q1789476".split())
_TRANSLATED_INTO = ("de", "es", "fr")
_ASKED_IN = (*_TRANSLATED_INTO, *"it pt nl pl sv da cs fi tr ru uk el ar he ja zh ko".split())

_SEARCH = """SELECT ?site ?itemLabel ?itemDescription WHERE {
  SERVICE wikibase:mwapi {
    bd:serviceParam wikibase:endpoint "www.wikidata.org"; wikibase:api "Search"; wikibase:limit 100; mwapi:srsearch %s.
    ?item wikibase:apiOutputItem mwapi:title.
  }
  ?item wdt:P856 ?site.
  SERVICE wikibase:label { bd:serviceParam wikibase:language %s. }
}"""
# The topic is the best-known class or taxon of that name, so that "bird" is no musician and no surname.
_TERMS = """SELECT ?relation ?term WHERE {
  { SELECT ?topic WHERE {
      VALUES (?name ?rank) { %(names)s }
      ?topic rdfs:label|skos:altLabel ?name; wdt:P279|wdt:P171 []; wikibase:sitelinks ?known.
    } ORDER BY ?rank DESC(?known) LIMIT 1 }
  { ?topic rdfs:label ?term. FILTER(LANG(?term) IN (%(translations)s)) BIND("name" AS ?relation) }
  UNION { ?topic skos:altLabel ?term. FILTER(LANG(?term) IN (%(own)s)) BIND("synonym" AS ?relation) }
  UNION { ?kind wdt:P279 ?topic; wikibase:sitelinks ?fame; rdfs:label ?term.
          FILTER(?fame >= 10 && LANG(?term) IN (%(own)s)) BIND("narrower" AS ?relation) }
} ORDER BY DESC(COALESCE(?fame, 1000)) ?term LIMIT 80"""


class Wikidata(Provider):
    name = "wikidata"
    public_url = "https://query.wikidata.org/sparql"
    public_interval = 2.0
    max_calls = 20
    kinds = frozenset({"keyword"})
    describes_sites = True
    refusal_advice = "set SMARTCRAWLER_CONTACT to your e-mail address or URL"

    @property
    def headers(self) -> dict[str, str]:
        return {"Accept": "application/sparql-results+json"}

    def parameters(self, query: Query) -> dict[str, str | int]:
        search, languages = f"{_DATABASES} {as_plain_words(query.text)}", f"{self.language},mul,en"
        return {"format": "json", "query": _SEARCH % (_quoted(search), _quoted(languages))}

    def answer(self, query: Query, reply: Any) -> Answer:
        rows = ({name: cell["value"] for name, cell in row.items()} for row in reply["results"]["bindings"])
        hits = [Hit(row.get("site", ""), row.get("itemLabel", ""), row.get("itemDescription", "")) for row in rows]
        return Answer(query, hits)

    def terms_parameters(self, keyword: str) -> dict[str, str]:
        """Return the parameters that ask for a keyword's other terms. It may be in any of the common languages."""
        own = dict.fromkeys((self.language, "en"))
        forms = (keyword, keyword.removesuffix("s"))
        spellings = dict.fromkeys(each for form in forms for each in (form, form.lower(), form.capitalize()))
        ranks = dict.fromkeys(_ASKED_IN, 2) | {"en": 1, self.language: 0}
        parts = {
            "names": " ".join(f"({_quoted(x)}@{code} {rank})" for x in spellings for code, rank in ranks.items()),
            "own": ", ".join(map(_quoted, own)),
            "translations": ", ".join(map(_quoted, own | dict.fromkeys(_TRANSLATED_INTO))),
        }
        return {"format": "json", "query": _TERMS % parts}

    def terms(self, reply: Any) -> dict[str, list[str]]:
        """Return the terms in a reply, under 'english', 'name', 'synonym' and 'narrower'."""
        found: dict[str, list[str]] = {"english": [], "name": [], "synonym": [], "narrower": []}
        for row in reply["results"]["bindings"]:
            relation, term = row["relation"]["value"], row["term"]
            is_english_name = relation == "name" and term.get("xml:lang") == "en"
            found["english" if is_english_name else relation].append(clean(term["value"]))
        return found


def _quoted(text: str) -> str:
    """JSON's escapes are SPARQL's too."""
    return json.dumps(text, ensure_ascii=False)
