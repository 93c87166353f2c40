"""Saving the files that records name."""

import os
from pathlib import Path

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.download import Download
from smartcrawler.errors import BadInputError
from smartcrawler.items import Kind
from smartcrawler.options.arguments import DownloadArguments
from smartcrawler.spiders.base import Plan, PullSpider

_USUAL_FOLDER = "smartcrawler-files"


class DownloadSpider(PullSpider):
    """Saves the stored records' files under FILES_STORE. Its feed has the records whose files are there."""

    name = "download"
    role = "download"
    arguments_model = DownloadArguments
    arguments: DownloadArguments

    def plan(self, context: CrawlContext) -> Plan:
        return Plan([Download(context, self.arguments, files_folder(self.settings["FILES_STORE"]))])

    def kinds_made(self) -> list[Kind]:
        return ["record"]


def files_folder(setting: object) -> Path:
    """Return the folder that FILES_STORE names. Raises BadInputError if no file could be saved there."""
    given = str(setting or _USUAL_FOLDER).removeprefix("file://")
    if "://" in given:
        raise BadInputError("bad setting FILES_STORE: download needs a folder on this machine")
    folder = Path(given).expanduser().absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise BadInputError(f"bad setting FILES_STORE: cannot write to the folder {folder}")
    return folder
