"""Wikipedia, whose articles are centre pages: they cite the sites that matter on their topic."""

from typing import Any
from urllib.parse import quote

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import (
    Answer,
    Hit,
    Provider,
    ProviderError,
    Query,
    ThrottledError,
    as_plain_words,
    bare_host,
)
from smartcrawler.providers.engines import without_tags

INTERVAL_WITH_CONTACT = 0.3


class Wikipedia(Provider):
    name = "wikipedia"
    public_url = "https://en.wikipedia.org/w/api.php"
    public_interval = 6.0
    max_calls = 200
    refusal_advice = "set SMARTCRAWLER_CONTACT to your e-mail address or URL"

    def parameters(self, query: Query) -> dict[str, str | int]:
        common: dict[str, str | int] = {"action": "query", "format": "json", "formatversion": 2}
        if query.kind == "backlink":
            wanted: dict[str, str | int] = {
                "list": "exturlusage",
                "euquery": f"*.{bare_host(query.text)}",
                "eunamespace": 0,
                "eulimit": 500,  # the namespace is filtered after this limit
            }
            return {**common, **wanted, **({"eucontinue": query.cursor} if query.cursor else {})}
        text = as_plain_words(query.text)
        return {**common, "list": "search", "srsearch": text, "srlimit": 20, "sroffset": query.cursor or 0}

    def answer(self, query: Query, reply: Any) -> Answer:
        if error := reply.get("error"):
            code = clean(str(error.get("code")))
            raise (ThrottledError if code in ("ratelimited", "maxlag") else ProviderError)(f"API error {code}")
        listed, cursor = ("exturlusage", "eucontinue") if query.kind == "backlink" else ("search", "sroffset")
        snippets = {clean(found["title"]): found.get("snippet", "") for found in reply["query"][listed]}
        articles = f"{locate(self.url).origin}/wiki/"
        hits = [
            Hit(articles + quote(title.replace(" ", "_"), safe="/(),:"), title, clean(without_tags(snippet)))
            for title, snippet in snippets.items()
        ]
        following = reply.get("continue", {}).get(cursor)
        return Answer(query, hits, None if following is None else str(following))
