"""A recipe: the user's word on how one site is read. docs/recipes.md explains each key."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from smartcrawler.errors import BadInputError
from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.declaration import Declaration, mistake_in_words
from smartcrawler.harvest.platforms.html.selectors import Selectors
from smartcrawler.harvest.platforms.software import Table
from smartcrawler.harvest.records.record import digest
from smartcrawler.pages.urls import locate, parameters, resolve

_TABLE = re.compile(r"\s*\[+([^\]]+)\]")
_KEY = re.compile(r"""\s*((?:[\w.-]|"[^"]*"|'[^']*')+)\s*=""")
_NEARLY_SAME_SITE = 0.9  # the likeness from which a name may be a slip for another; guessed
# The keys that mean something without [request], for an API that is found as usual.
_OF_ANY_API = {"reply.records", "reply.total", "record.id", "record.url", "record.url_template", "record.fields"}


class _SiteKeys(Table):
    site: str
    form: str = ""
    skip: list[str] = []
    permitted: list[str] = []
    html: Selectors = Selectors()


@dataclass(frozen=True)
class Recipe:
    file_name: str
    text: str
    site: str
    form: str
    """The path of the only form or endpoint that it is for, if it is not for all."""
    skip: list[str]
    permitted: list[str]
    html: Selectors
    api: Declaration | None

    @property
    def request_url(self) -> str:
        """Where its API is asked. Empty if that is found as usual."""
        return self.api.request.url if self.api else ""

    def is_for(self, form: Form) -> bool:
        """Whether it says how this form or endpoint is read."""
        if locate(form.url).site != self.site:
            return False
        if form.protocol != "html" and self.request_url:
            asked = resolve(self.request_url, form.url)
            return asked is not None and asked.site + asked.path == form.target
        has_keys = any(self.html.given()) if form.protocol == "html" else self.api and form.protocol == "json"
        return bool(has_keys) and (not self.form or _is_at(_url_of(form), self.form))

    def digest_for(self, form: Form) -> str:
        """Return a mark that changes with anything that the recipe says about this form."""
        keys = self.html if form.protocol == "html" or self.api is None else self.api
        return digest(json.dumps(keys.model_dump(mode="json", exclude_defaults=True), sort_keys=True))

    def place_of(self, key: str) -> str:
        """Name the file, the line and the key."""
        return _told(self.file_name, self.text, key, key)


class Recipes:
    """All the user's recipes."""

    def __init__(self, recipes: Iterable[Recipe] = ()) -> None:
        self._by_site: dict[str, list[Recipe]] = {}
        for recipe in sorted(recipes, key=lambda each: -len(each.form)):
            others = self._by_site.setdefault(recipe.site, [])
            if twin := next((other for other in others if _overlap(recipe, other)), None):
                both = f"{twin.file_name} and {recipe.file_name} both say how {recipe.site} is read"
                raise BadInputError(f"{both}; give each the key form, or remove one")
            others.append(recipe)

    def of_site(self, site: str) -> list[Recipe]:
        return self._by_site.get(site, [])

    def for_form(self, form: Form) -> Recipe | None:
        return next((recipe for recipe in self.of_site(locate(form.url).site) if recipe.is_for(form)), None)

    def unused(self, sites: Collection[str], used: Collection[Recipe]) -> Iterator[str]:
        """Yield a sentence for each recipe that is for one of these sites, or nearly so, and is not among the used."""
        others = [site for site in sites if site not in self._by_site]
        for recipe in (each for own in self._by_site.values() for each in own if each not in used):
            meant = [site for site in others if site.rpartition(":")[0] == recipe.site]
            meant += get_close_matches(recipe.site, others, 1, _NEARLY_SAME_SITE)
            if recipe.site not in sites and meant:
                yield f"The recipe {recipe.place_of('site')} is {recipe.site}, so it was not used for {meant[0]}."
            elif recipe.site in sites and (recipe.api or any(recipe.html.given())):
                key = "form" if recipe.form else "html.rows" if recipe.html.rows else "site"
                yield f"The recipe {recipe.place_of(key)} fits no form, API or list found on {recipe.site}."

    def skips(self, url: str, site: str) -> bool:
        """Whether a site's recipe says to leave the form or endpoint at this URL alone."""
        return any(_is_at(url, path) for recipe in self.of_site(site) for path in recipe.skip)

    def skips_form(self, form: Form) -> bool:
        return bool(self._by_site) and self.skips(_url_of(form), locate(form.url).site)

    def permitting(self, url: str) -> Recipe | None:
        """Return the recipe by which the site's owner has allowed a URL, whatever robots.txt says."""
        address = resolve(url, "about:blank") if self._by_site else None
        recipes = self.of_site(address.site) if address else []
        return next((x for x in recipes if any(path == "/" or _is_at(url, path) for path in x.permitted)), None)


def read_recipe(file_name: str, text: str) -> Recipe:
    """Read a recipe. Raises BadInputError, which names the line that is wrong."""
    try:
        keys = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; use straight quotation marks" if re.search("=\\s*[“”„‘’]", text) else ""
        raise BadInputError(f"{file_name} is not TOML: {error}{hint}") from None
    own = {name: keys.pop(name) for name in list(keys) if name not in Declaration.model_fields}
    try:
        read = _SiteKeys.model_validate(own)
        read.html.check()
        for key, paths in (("form", [read.form or "/"]), ("skip", read.skip), ("permitted", read.permitted)):
            if odd := next((path for path in paths if not path.startswith("/")), None):
                raise ValueError(f"{key}: {odd!r} has to be a path that starts with /")
        api = _declaration(keys, read.site) if keys else None
        return Recipe(file_name, text, _site_in(read.site), read.form, read.skip, read.permitted, read.html, api)
    except ValidationError as error:
        mistake = min(error.errors(), key=lambda each: each["type"].startswith("missing"))
        path = [part for part in mistake["loc"] if isinstance(part, str)]
        hint = _hint(path) if mistake["type"].startswith("extra") else ""
        raise BadInputError(_told(file_name, text, ".".join(path), mistake_in_words(mistake) + hint)) from None
    except ValueError as error:
        raise BadInputError(_told(file_name, text, str(error).partition(": ")[0], str(error))) from None


def _site_in(given: str) -> str:
    if address := resolve(given if "://" in given else f"http://{given.strip()}", "about:blank"):
        return address.site
    raise ValueError(f"site: {given!r} is no host name, such as register.example.org")


def _declaration(keys: dict[str, Any], site: str) -> Declaration:
    """Make a platform's declaration of a recipe's keys, which need not say how it is recognised or asked."""
    given = [f"{name}.{key}" for name, table in keys.items() if isinstance(table, dict) for key in table]
    is_whole = "request" in keys
    if isinstance(reply := keys.get("reply", {}), dict) and not ("paginator" in keys or keys.get("format") == "xml"):
        keys["reply"] = {"records": ""} | reply
    read = Declaration.model_validate({"title": site, "detect": [{"url": "."}], "request": {"url": ""}} | keys)
    if not is_whole and (odd := next((key for key in [*given, "format"] if _needs_request(key, keys)), None)):
        raise ValueError(f"{odd}: it needs the table [request], which says where the API is")
    if is_whole and not re.match("https?://|/", read.request.url):
        raise ValueError("request.url: it has to be a URL, or a path that starts with /")
    read.check()
    return read


def _needs_request(key: str, keys: dict[str, Any]) -> bool:
    return keys.get("format") == "xml" if key == "format" else key not in _OF_ANY_API


def _hint(path: list[str]) -> str:
    """Offer the key that was meant: one that is spelt much the same, or the same one in its right place."""
    known = [key for model in (_SiteKeys, Declaration) for key in _keys_of(model)]
    if len(path) > 1 and path[-1] in _SiteKeys.model_fields:
        return f"; put {path[-1]} above the first table"
    moved = [key for key in known if key.endswith(f".{path[-1]}")] if len(path) == 1 else []
    meant = moved or get_close_matches(".".join(path), known, 1, 0.7)
    return f"; do you mean {meant[0]}?" if meant else ""


def _keys_of(model: type[BaseModel]) -> Iterable[str]:
    for name, field in model.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from (f"{name}.{inner}" for inner in _keys_of(kind))


def _told(file_name: str, text: str, key: str, message: str) -> str:
    """Put the file and the line before a message. For a key that is missing, that is the line of its table."""
    table, found = "", dict[str, int]()
    for number, line in enumerate(text.split("\n"), 1):
        if header := _TABLE.match(line):
            found.setdefault(table := header[1].strip(), number)
        elif assigned := _KEY.match(line):
            found.setdefault(re.sub("[\"']", "", f"{table}.{assigned[1]}".lstrip(".")), number)
    within = [name for name in found if f"{key}.".startswith(f"{name}.")]
    around = [name for name in found if name.startswith(f"{key}.") or name.endswith(f".{key.rpartition('.')[2]}")]
    nearest = key if key in found else max(within, key=len, default=None) or next(iter(around), None)
    return f"{file_name}, line {found[nearest]}: {message}" if nearest else f"{file_name}: {message}"


def _overlap(one: Recipe, other: Recipe) -> bool:
    have_html = any(one.html.given()) and any(other.html.given())
    have_api = bool(one.api and other.api) and one.request_url == other.request_url
    return one.form == other.form and (have_html or have_api)


def _url_of(form: Form) -> str:
    """Return the URL that a form asks for. One that posts has its hidden values there too."""
    url = form.submit("query").url if form.searchable else form.action
    return f"{url}{'&' if '?' in url else '?'}{urlencode(form.scope)}" if form.method == "POST" and form.scope else url


def _is_at(url: str, path: str) -> bool:
    """Whether a URL has this path or lies under it, and has the path's parameters.

    >>> [_is_at("http://a.org/search/news?db=2", path) for path in ("/search", "/sea", "/", "/search/news?db=1")]
    [True, False, False, False]
    """
    given, wanted = resolve(url, "about:blank"), resolve(path, url)
    if given is None or wanted is None:
        return False
    folder, sent = wanted.path.rstrip("/"), parameters(given.key)
    is_under = given.path.rstrip("/") == folder or (bool(folder) and given.path.startswith(f"{folder}/"))
    return is_under and all(sent.get(name) == (value or sent.get(name, "")) for name, value in parameters(path).items())
