"""What is done in an open tab: waiting for the page to settle, reading it, trying its search box and clicking."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from playwright.async_api import Error as BrowserError
from playwright.async_api import Locator
from playwright.async_api import Page as Tab
from selectolax.lexbor import LexborNode

from smartcrawler import limits
from smartcrawler.browser.traffic import PROBE_WORD, Traffic
from smartcrawler.forms.model import PLACEHOLDER, Form
from smartcrawler.forms.rendering import Click
from smartcrawler.forms.safety import SEARCH_WORDS, is_harmless_button, objection
from smartcrawler.pages.page import Page

# In seconds, all guessed.
_POLL = 0.1
_QUIET = 0.5  # without a change, after which a page has settled
_QUIET_LIST = 0.8  # and a result list has
_RESTLESS = 5.0  # without progress, after which a page that keeps changing is read anyway
_BOXES = "input:is(:not([type]),[type=text i],[type=search i]):visible"
_SIZE = "scroll => { if (scroll) scrollTo(0, 1e9); return document.readyState == 'loading' ? -1 : document.all.length }"
_CLICK = """({tag, text, attributes}) => {
    const shared = node => Object.entries(attributes).filter(([n, v]) => node.getAttribute(n) === (v ?? '')).length;
    const alike = [...document.getElementsByTagName(tag)].filter(node => node.textContent.replace(/\\s/g, '') === text);
    alike.sort((a, b) => shared(b) - shared(a))[0]?.click();
}"""


async def read_page(tab: Tab, source: Page, traffic: Traffic, *, as_list: bool) -> Page:
    await _settle(tab, traffic, as_list=as_list)
    headers = {**source.headers, "content-type": "text/html; charset=utf-8"}
    page = Page(source.address, (await tab.content()).encode(errors="replace"), headers, rendered=True)
    page.encoding = source.encoding
    return page


async def find_search(tab: Tab, page: Page, traffic: Traffic) -> list[Form]:
    with suppress(BrowserError, ValueError):
        if url := await _probe(tab, traffic):
            form = Form.from_pattern(page.address.url, url.replace(PROBE_WORD, PLACEHOLDER))
            return [] if objection(form) else [form]
    return []


async def click(tab: Tab, traffic: Traffic, control: LexborNode) -> list[Click]:
    """Scripts may have moved the control, so it is sought by its tag and text, and then by its attributes."""
    traffic.clicks = []
    wanted = {"tag": control.tag, "text": "".join(control.text().split()), "attributes": control.attributes}
    with suppress(BrowserError):
        await tab.evaluate(_CLICK, wanted)
        await _settle(tab, traffic)
    return traffic.clicks


async def _settle(tab: Tab, traffic: Traffic, *, as_list: bool = False) -> None:
    """Wait until nothing loads and the page keeps its size. One that changes for ever is taken as it is."""
    size, quiet = -1, _QUIET_LIST if as_list else _QUIET
    started = changed = progressed = time.monotonic()
    while (
        (now := time.monotonic()) - changed < quiet
        and now - progressed < _RESTLESS
        and now - started < limits.RENDER_SECONDS
    ):
        await asyncio.sleep(_POLL)
        before, size = size, await asyncio.wait_for(tab.evaluate(_SIZE, as_list), limits.STUCK_SECONDS)
        if traffic.pending or size != before or size < 0:
            changed = time.monotonic()
        if traffic.pending or (as_list and size > before):
            progressed = changed


async def _probe(tab: Tab, traffic: Traffic) -> str | None:
    """The URL that typing a word leads to. A page's is better than that of a request for data."""
    box = await _search_box(tab)
    if box is None:
        return None
    await box.fill(PROBE_WORD, timeout=2000)
    button = box.locator("xpath=following::*[self::button or self::input[@type='button' or @type='submit']][1]")
    submits: list[Callable[..., Awaitable[None]]] = [partial(box.press, "Enter")]
    if await button.count() and is_harmless_button(await button.evaluate("node => node.innerText || node.value")):
        submits.append(button.click)
    for submit in submits:
        await submit(timeout=2000, no_wait_after=True)
        await _settle(tab, traffic)
        if found := [url for url in (*traffic.navigations, tab.url, *traffic.probes) if PROBE_WORD in url]:
            return found[0]
    return None


async def _search_box(tab: Tab) -> Locator | None:
    for box in (await tab.locator(_BOXES).all())[:20]:
        if SEARCH_WORDS.search(await box.evaluate("box => box.outerHTML")):
            return box
    return None
