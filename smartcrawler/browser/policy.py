"""Which pages are worth rendering."""

from collections import Counter

from smartcrawler.forms.scripted import has_scripts, is_shell, needs_rendering
from smartcrawler.pages.page import Page

_MAX_FRUITLESS_RENDERS = 2
_MIN_GAINED_CHARACTERS = 100


class RenderPolicy:
    """Decides whether a page is rendered. In the mode 'auto', it goes by what rendering has shown on the site."""

    def __init__(self, mode: str) -> None:
        self._mode = mode
        self._applications: set[str] = set()
        self._probed: Counter[str] = Counter()
        self._fruitless: Counter[str] = Counter()

    def wants(self, page: Page) -> bool:
        site = page.address.site
        if self._mode != "auto":
            return self._mode == "always"
        if site in self._applications:
            return has_scripts(page)
        if self._fruitless[site] >= _MAX_FRUITLESS_RENDERS:
            return False
        return needs_rendering(page) if self.probes(site) else has_scripts(page) and is_shell(page)

    def probes(self, site: str) -> bool:
        """Whether a search box that only a script can submit is still looked for."""
        return self._probed[site] < _MAX_FRUITLESS_RENDERS

    def learn(self, source: Page, rendered: Page | None, *, found_search: bool) -> None:
        site = source.address.site
        self._probed[site] += _MAX_FRUITLESS_RENDERS if found_search else not is_shell(source)
        if rendered and is_shell(source) and _says_more(rendered, source):
            self._applications.add(site)
        elif not found_search:
            self._fruitless[site] += 1


def _says_more(rendered: Page, source: Page) -> bool:
    return len(rendered.links) > len(source.links) or len(rendered.text) > len(source.text) + _MIN_GAINED_CHARACTERS
