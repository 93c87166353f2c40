"""The task of finding the forms on the seeds of a surfacing crawl, or else their lists and files."""

from smartcrawler.crawl import starts
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.endpoint_finder import Need
from smartcrawler.crawl.explore import Explore, new_frontier
from smartcrawler.crawl.page_fetcher import Fetched
from smartcrawler.crawl.surface import Surface
from smartcrawler.crawl.task import Choice
from smartcrawler.harvest.list_pages import ListPages
from smartcrawler.harvest.platforms.html.metadata import marked_name
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.site import Site
from smartcrawler.terminal.findings import formless

# All guessed.
_MAX_PAGES_WITH_FALLBACK = 10  # after so many, a site that has only a site search or a list is left
_MAX_REQUESTS_WITH_FALLBACK = 30  # likewise, since sitemaps and dead links are no pages
_PAGES_AFTER_FAILURE = 10  # further ones, on a site whose routes have ended without every record


class FindForms(Explore):
    """Explores the seeds' sites, and hands their forms and their links to endpoints to Surface.

    Lists to browse and files wait until a site proves to have no better route.
    """

    def __init__(self, context: CrawlContext, surface: Surface) -> None:
        super().__init__(context, new_frontier(context), starts.seed_sites)
        self._fetcher.takes_any_list = self._lacks_route
        self._surface, self._finder = surface, surface.endpoint_finder
        self._list_pages: dict[str, ListPages] = {}
        self._last_page: dict[str, int] = {}
        """For each site that is explored again, the number of its pages at which that ends."""

    async def prepare(self) -> None:
        await super().prepare()
        self.frontier.admits = self._may_hide_a_form
        self.frontier.rerank()
        explored = {site.name for site in self.sites() if site.opened}
        for entry in self._surface.searchable_forms():
            if locate(entry.form.url).site in explored:
                self._surface.add(entry.form)
        for site in self.sites():
            if site.name in explored:
                self._surface.add_by_recipes(site.entry.url)
            if site.name in explored - self._surface.roles.keys():
                self._finder.take_stored(site.name)

    def best(self, within: float | None = None) -> Choice | None:
        failed = {site for site, need in self._finder.needs.items() if need == Need.ANY_ROUTE} - self._last_page.keys()
        for name in (failed - self._finder.busy_sites()) & self.frontier.sites.keys() if failed else ():
            self._last_page[name] = self.frontier.sites[name].pages + _PAGES_AFTER_FAILURE
            self._fall_back(name)
            self.frontier.rerank()
        return super().best(within)

    def fetched(self, fetched: Fetched) -> None:
        finder, result = self._finder, fetched.result
        self._surface.add_by_recipes(result.final_url)
        (finder.take_page if fetched.reading else finder.take)(result.links, result.final_url)
        if fetched.reading and marked_name(fetched.reading.page):
            finder.note_record_page(fetched.reading.page.address)
        for key, form in fetched.forms.items():
            if (harvest := self._surface.harvest_of(key, form)) and fetched.reading and key == form.id:
                harvest.see_page(fetched.reading.page)
        if fetched.reading:
            self._look_for_lists(fetched.reading.page, fetched.candidate.via or "")
        super().fetched(fetched)
        site = self.frontier.sites.get(locate(result.final_url).site)
        if site and (
            site.name in self._last_page or not self.frontier.best_in(site) or not self._may_hide_a_form(site)
        ):
            self._fall_back(site.name)

    def reconsider(self) -> None:
        super().reconsider()
        for name in list(self._list_pages) if self.frontier.best_candidate(lambda site: True) is None else ():
            self._fall_back(name)

    def before_save(self, *, is_last: bool) -> None:
        """A later run does not read these pages again, so the lists of a site without a database are stored."""
        for name, pages in self._list_pages.items() if is_last else ():
            for found in pages.lists if "database" not in self._surface.roles.get(name, ()) else ():
                self.context.store_form(found.form)
        super().before_save(is_last=is_last)

    def tally(self) -> dict[str, int]:
        return {}

    def has_found(self) -> bool:
        return False

    def why_unread(self) -> str | None:
        sites = self.sites()
        if self._surface.harvests or not sites or any(site.pages or site.barrier or not site.detail for site in sites):
            return None
        told = "; ".join(f"{site.name}: {site.detail}" for site in sites[:5])
        return f"no seed could be read ({told})."

    def why_nothing(self) -> list[str]:
        """Name the seeds' sites that showed no form. A source explains its own stop, and relevance plays no part."""
        return list(formless([site for site in self.sites() if site.name not in self._surface.roles]))

    def _look_for_lists(self, page: Page, via: str) -> None:
        site = page.address.site
        if site not in self._list_pages:
            self._list_pages[site] = ListPages([recipe.html for recipe in self.context.recipes.of_site(site)])
        self._list_pages[site].see(page, via)

    def _lacks_route(self, site: str) -> bool:
        has_database = "database" in self._surface.roles.get(site, ())
        return not (has_database and self._finder.needs.get(site) != Need.ANY_ROUTE)

    def _fall_back(self, site: str) -> None:
        """Harvest the site's lists, or else its files, if it lacks a route. Any records that it has show which."""
        if not (self._lacks_route(site) and (pages := self._list_pages.get(site))):
            return
        own = [each for each in self._surface.harvests.values() if each.site == site and each.form.role == "database"]
        kinds, has_records = (
            {kind for each in own for kind in each.source.link_kinds},
            any(each.index.own for each in own),
        )
        fitting = [found.form for found in pages.lists if found.link_kind in kinds or not has_records]
        known = set(self._surface.harvests)
        if not [harvest for harvest in map(self._surface.add, fitting) if harvest and harvest.form_id not in known]:
            for link, page_url in pages.files(only_whole=has_records):
                self._finder.take([link], page_url)

    def _may_hide_a_form(self, site: Site) -> bool:
        """Whether a seed's site is still worth exploring, which it is until it has shown a database."""
        roles = {site.role, *self._surface.roles.get(site.name, ())} - {None}
        pages = self._list_pages.get(site.name)
        has_fallback = bool(roles or (pages and pages.lists))
        is_searched = site.pages >= _MAX_PAGES_WITH_FALLBACK or site.requests >= _MAX_REQUESTS_WITH_FALLBACK
        is_settled = "database" in roles or (has_fallback and is_searched)
        is_reopened = site.pages < self._last_page.get(site.name, 0) and self._lacks_route(site.name)
        return site.thorough and (bool(site.entries) or is_reopened or not is_settled)
