"""The spiders and their arguments, for `crawl --help`."""

import textwrap
from collections.abc import Collection, Iterator

from smartcrawler.options.arguments import (
    Arguments,
    DownloadArguments,
    ExploreArguments,
    LocatorArguments,
    SurfaceArguments,
)

SPIDERS: dict[str, tuple[str, type[Arguments]]] = {
    "site_locator": ("finds the databases on a topic", LocatorArguments),
    "in_site": ("explores the sites that you give, for their forms and best pages", ExploreArguments),
    "surface": ("collects the databases' records", SurfaceArguments),
    "refresh": ("updates the stored records and pages", Arguments),
    "download": ("saves the records' files", DownloadArguments),
}
MEANINGS = {
    "keyword": "the topic; required",
    "also": "other terms for the topic, between commas",
    "exclude": "terms that mark a page as off the topic",
    "strike": "terms that a crawl has found, and that are not to be used",
    "about": "a sentence that describes the topic",
    "like": "addresses of sites that you want more of",
    "seeds": "addresses to start from, or a file of them",
    "max_requests": "the most requests that the run makes",
    "max_pages": "the most pages that are explored on a site",
    "max_depth": "the most clicks from a site's entry page",
    "file_types": "types of file to list or to download, such as pdf,csv",
    "render": "when a browser reads pages: auto, never or always",
    "kinds": "kinds of row in the feed: site, page, form, document, record",
    "resume": "auto goes on after an interruption, true also after a spent budget, false starts anew",
    "explore": "false reads only entry pages, and leaves the rest to in_site",
    "probe": "false sends no trial query to a form",
    "queries": "your own queries between commas, or a file of them",
    "details": "whether records' own pages are read: auto, true or false",
    "scope": "all records, only those on the topic, or only the answers to your queries: all, topic or queries",
    "fill": "NAME=VALUE&..., which every query keeps",
    "sites": "only these sites, between commas",
    "via": "auto takes the cheapest way to all records, and html keeps to the form",
    "forms": "only the databases with these ids, between commas",
    "where": "only the records that meet these conditions, with & between them",
    "change": "only the records that the last update found new, changed or withdrawn",
    "merge": "true also takes the files of those records' copies",
    "max_bytes": "the most that the run fetches, such as 500MB",
}
_WIDTH = 100


def spider_help(named: Collection[str]) -> str:
    """Describe the spider that is among these words. If none is, describe all, with each argument once."""
    chosen = {name: each for name, each in SPIDERS.items() if name in named} or SPIDERS
    jobs = (_line(name, job) for name, (job, _) in chosen.items())
    models = {name: model for name, (_, model) in chosen.items()}
    return "\n".join(["Spiders", *jobs, "", "Arguments, each given as -a NAME=VALUE", *_arguments(models)])


def _arguments(models: dict[str, type[Arguments]]) -> Iterator[str]:
    for name, meaning in MEANINGS.items():
        if takers := {spider: model.model_fields[name] for spider, model in models.items() if name in model.names()}:
            defaults = dict.fromkeys(each.default for each in takers.values() if isinstance(each.default, int | str))
            default = " or ".join(str(each).lower() for each in defaults)
            only = f"{', '.join(takers)}: " * (len(takers) < len(models) - 1)
            yield _line(name, only + meaning + f" (default: {default})" * bool(default))


def _line(name: str, text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=f"  {name:14}", subsequent_indent=" " * 16)
