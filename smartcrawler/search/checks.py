"""Whether the database, the model, the browser and the providers work, and what to do if not."""

import os
from typing import Literal, NamedTuple

from scrapy.crawler import Crawler

from smartcrawler.browser.handler import HOW_TO_INSTALL
from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.errors import SmartCrawlerError, StoreError
from smartcrawler.messages import counted
from smartcrawler.options.config import Config
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import contact_problem
from smartcrawler.search.engines import Engines
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import all_topics

_SCRIPTED_PAGE = b"<body><script>document.write(6 * 7)</script>"


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


def check_database(config: Config) -> Check:
    try:
        path = Database(config.database_url).path
        if path and not path.exists() and os.access(path.absolute().parent, os.W_OK):
            return Check("database", "ok", f"{path} will be created by the first crawl")
        database = Database.open(config.database_url)
        with database.writing():
            pass
        return Check("database", "ok", f"{database.name} holds {counted(len(all_topics(database)), 'keyword')}")
    except StoreError as error:
        return Check(
            "database", "failed", str(error), "Check SMARTCRAWLER_DATABASE_URL, and that its folder or server exists."
        )


def check_model(model: str) -> Check:
    """This downloads the model if need be."""
    try:
        return Check("model", "ok", f"{Encoder(model).model} judges by meaning")
    except SmartCrawlerError as error:
        fix = "Check the network and SMARTCRAWLER_EMBEDDING_MODEL, or set that to none to judge by words alone."
        return Check("model", "warning", str(error), fix)


async def check_browser(crawler: Crawler) -> Check:
    address, renderer = locate("http://doctor.invalid/"), Renderer(crawler)
    rendering = await renderer.render(Page(address, _SCRIPTED_PAGE), _SCRIPTED_PAGE)
    if rendering and rendering.page.text == "42":
        return Check("browser", "ok", "it runs scripts")
    return Check(
        "browser",
        "warning",
        renderer.problem or "it does not render",
        f"To read pages that need scripts, {HOW_TO_INSTALL}.",
    )


async def check_providers(crawler: Crawler, config: Config, keyword: str) -> list[Check]:
    checks = []
    for name, call in Engines(crawler, config).ask(keyword).items():
        hits, problem, is_throttled = await call
        if problem:
            where = f"SMARTCRAWLER_{name.upper()}_URL" if name in config.providers else "its class"
            fix = f"Check the network and {where}, or drop it from SMARTCRAWLER_PROVIDERS."
            checks.append(Check(name, "failed", problem, "Try again later." if is_throttled else fix))
        else:
            checks.append(Check(name, "ok" if hits else "warning", f"{counted(len(hits), 'result')} for {keyword!r}"))
    if "wikipedia" in config.providers and (problem := contact_problem(config.contact)):
        fix = "Set SMARTCRAWLER_CONTACT to your own e-mail address or URL."
        checks.append(Check("contact", "warning", f"it {problem}, so Wikipedia is asked slowly", fix))
    return checks
