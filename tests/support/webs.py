"""Sites that several tests need: a search engine, a catalogue and a small web of them."""

from dataclasses import dataclass
from html import escape
from urllib.parse import urlencode

from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Site, as_json, page, word

KINDS = ("heron", "owl", "tern", "finch", "plover")
WATCHING = (
    "<p>Herons, warblers and owls nest in the reed beds. Our volunteers ring the chicks each spring, count the "
    "flocks that migrate along the coast, and note their plumage, wingspan and song.</p>"
)
CAKE_TEXT = (
    "<p>Recipes for cake, bread and pastry. Whisk the eggs, fold in the flour and bake until the crust is golden. "
    "Serve warm slices with butter, honey, cream or plum jam.</p>"
)


def searxng(by_keyword, by_backlink=()):
    """An engine that answers any words with the first URLs, and any host with the second."""

    def search(visit):
        urls = by_backlink if visit.given["q"].startswith('"') else by_keyword
        results = [{"url": url, "title": "Bird site", "content": "All about the bird"} for url in urls]
        return as_json({"results": results if visit.given["pageno"] == "1" else []})

    return {"/search": search}


@dataclass
class Catalogue:
    """Records behind a search form. Every record says 'bird'."""

    size: int = 35
    page_size: int = 10
    cap: int | None = None
    form: str = SEARCH_FORM
    first: int = 0

    def title(self, number):
        return f"{word(number).title()} {KINDS[number % 5]}"

    def summary(self, number):
        return f"A bird seen at {word(1000 + number // 3)} near {word(2000 + number % 7)}."

    def matching(self, query):
        numbers = range(self.first, self.first + self.size)
        texts = {n: f"{self.title(n)} {self.summary(n)}".lower().replace(".", "").split() for n in numbers}
        return [n for n, said in texts.items() if query and set(query.lower().split()) <= set(said)]

    def rows(self, numbers):
        return "".join(f'<li><a href="/record/{n}">{self.title(n)}</a> {self.summary(n)}' for n in numbers)

    def results(self, visit):
        query, start = visit.given.get("q", ""), int(visit.given.get("start", 0))
        found = self.matching(query)
        if not found:
            return page("Search", f"{self.form}<p>No results for {escape(query)}</p>", "/")
        listed, end = found[: self.cap], start + self.page_size
        following = f'<a href="/search?{urlencode({"q": query, "start": end})}">Next</a>' * (end < len(listed))
        return page(
            "Search", f"{self.form}<p>{len(found)} results</p><ol>{self.rows(listed[start:end])}</ol>{following}", "/"
        )

    def record(self, visit):
        if visit.path.startswith("/record/"):
            number = int(visit.path.rpartition("/")[2])
            facts = f"<dl><dt>Ring<dd>R{number}<dt>Kind<dd>{KINDS[number % 5]}</dl>"
            return page(
                "Catalogue",
                f"<nav>Site menu</nav><main><p>{self.summary(number)} Notes: {word(number + 500)}.{facts}</main>",
            )
        return None

    @property
    def pages(self):
        return {"/": page("Bird catalogue", BIRD_TEXT + self.form), "/search": self.results, "*": self.record}


@dataclass
class SmallWeb:
    engine: Site
    museum: Site
    archive: Site
    hub: Site
    bakery: Site

    @classmethod
    def build(cls, serve, project):
        """The engine knows the museum and the bakery. Only the hub, found backwards, links to the archive."""
        museum = serve(Catalogue().pages | {"/": page("Bird museum", BIRD_TEXT, "/about", "/catalogue")})
        museum.pages["/about"] = page("About", "<p>We open at ten, and the bird hall closes at five.</p>")
        museum.pages["/catalogue"] = page("Bird catalogue", f"<main><p>Find a bird.</p>{SEARCH_FORM}</main>")
        archive = serve(Catalogue(first=20).pages)
        bakery = serve({"/": page("Cakes", CAKE_TEXT + SEARCH_FORM, "/more"), "/more": page("More", CAKE_TEXT)})
        hub = serve({"/links": page("Bird links", BIRD_TEXT, museum.url, archive.url, archive.url)})
        engine = serve(searxng([museum.url, bakery.url], [f"{hub.url}/links"]))
        project.configure(providers="searxng", searxng_url=engine.url, allow_private=1)
        return cls(engine, museum, archive, hub, bakery)

    @property
    def requests(self):
        return sum(len(site.log) for site in vars(self).values())


def library(size, number=0):
    """A site of distinct pages, each linked from two others, with a form on every tenth."""

    def shelf(visit):
        if not visit.path.startswith("/shelf/"):
            return None
        n = int(visit.path.rpartition("/")[2])
        form = SEARCH_FORM.replace("/search", f"/find/{n}") * (n % 10 == 9)
        links = [f"/shelf/{child}" for child in (n + 1, 3 * n + 1, 3 * n + 2, 3 * n + 3) if child < size]
        return page(
            f"Shelf {word(n)}", f"<p>The bird {word(n + 1000 * number)} nests by the {word(n + 7)}.</p>{form}", *links
        )

    return {"/": page("Bird library", BIRD_TEXT + f"<p>{word(number)}</p>", "/shelf/0"), "*": shelf}
