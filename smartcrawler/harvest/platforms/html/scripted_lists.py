"""Finding out whether a form's results are listed by a script, and rendering them if so."""

from smartcrawler.forms.rendering import Rendering
from smartcrawler.forms.scripted import has_scripts
from smartcrawler.harvest.platforms.html.result_lists import ListRequest, ResultLists
from smartcrawler.harvest.platforms.json.learning import api_behind
from smartcrawler.harvest.source import SourceOptions
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply

_TRIALS = 3  # replies that are rendered to see whether a script lists results; guessed


class ScriptedLists:
    def __init__(self, lists: ResultLists, options: SourceOptions) -> None:
        self._lists, self._browser, self._always = lists, options.browser, options.always_render
        self._nonsense: tuple[str, Reply] | None = None
        """The last nonsense query with its reply, which is rendered too if the results prove to need it."""
        self._trials = 0
        self._seeks_api = not options.keeps_to_form

    async def as_seen(self, request: ListRequest, reply: Reply) -> Page | None:
        """The reply's page as a visitor would see it."""
        lists, page = self._lists, reply.page
        if page is None:
            return None
        if request.kind == "form":
            has_form = self._browser is None or lists.see_form_page(page)
            return page if has_form else await self._rendered(reply) or page
        if self._always or lists.is_rendered:
            rendered = await self._rendered(reply, request.query)
            if rendered is None and lists.is_rendered and not lists.ending:
                lists.stop("unfinished" if self._has_browser else "needs_browser")
            return rendered or page
        if request.kind == "nonsense":
            self._nonsense = (request.query, reply)
        elif self._nonsense and self._may_be_scripted(request, page):
            return await self._try_rendering(reply, page, *self._nonsense)
        elif lists.ledger.has_listed:
            self._nonsense = None
        return page

    @property
    def _has_browser(self) -> bool:
        return self._browser is not None and self._browser.is_available

    def _may_be_scripted(self, request: ListRequest, page: Page) -> bool:
        """Whether a real query got the nonsense query's HTML, so that a script may be what lists the results."""
        empty_page = self._lists.pages.reader.empty_page
        if self._trials >= _TRIALS or self._lists.ledger.has_listed or empty_page.says_nothing_found:
            return False
        return bool(request.query) and has_scripts(page) and empty_page.is_all_of(page, request.query)

    async def _try_rendering(self, reply: Reply, page: Page, nonsense: str, nonsense_reply: Reply) -> Page:
        self._trials += 1
        rendered = await self._render(reply)
        if rendered is None and not self._has_browser:
            self._lists.ledger.endings.signs.may_need_browser = True
        if not (rendered and rendered.page.text != page.text and (empty := await self._render(nonsense_reply))):
            return page
        self._lists.use_rendering(empty.page, nonsense)
        form = self._lists.session.form
        if self._seeks_api and (api := api_behind(form, rendered.page, nonsense, empty.exchanges, rendered.exchanges)):
            self._lists.found_forms.append(api)
        return rendered.page

    async def _rendered(self, reply: Reply, query: str = "") -> Page | None:
        rendering = await self._render(reply, query if self._lists.session.form.interface.get("is_typed") else "")
        return rendering.page if rendering else None

    async def _render(self, reply: Reply, typed: str = "") -> Rendering | None:
        if not (self._browser and reply.page):
            return None
        rendering = await self._browser.render(reply.page, reply.body, as_list=True, typed=typed)
        if rendering and rendering.barrier:
            self._lists.stop_at(rendering.barrier)
        return None if rendering is None or rendering.barrier or rendering.was_cut_short else rendering
