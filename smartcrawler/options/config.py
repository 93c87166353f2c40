"""SmartCrawler's own settings, and the reading of its list of providers.

Each setting is declared once, as a field of Config, and is named SMARTCRAWLER_ plus the field's name.
"""

import inspect
import json
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from shutil import which
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, quote_plus, unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    NonNegativeInt,
    field_validator,
    model_validator,
)
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from smartcrawler import __version__
from smartcrawler.options.credentials import Credential, read_credentials
from smartcrawler.options.inputs import as_address
from smartcrawler.options.validation import Listed, validated
from smartcrawler.pages.urls import is_listed, resolve
from smartcrawler.providers.base import QUERY_KINDS, Provider, contact_problem, is_placeholder
from smartcrawler.providers.engines import Brave, Marginalia, Mwmbl, Searxng
from smartcrawler.providers.registries import Bioregistry, BioTools, DataCite, Portals
from smartcrawler.providers.wikidata import Wikidata
from smartcrawler.providers.wikipedia import INTERVAL_WITH_CONTACT, Wikipedia

_DEFAULT_PROVIDERS = ("wikipedia", "wikidata", "mwmbl", "marginalia", "datacite", "portals", "biotools", "bioregistry")
_PROVIDER_NAMES = (*_DEFAULT_PROVIDERS, "searxng", "brave", "none")
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

PREFIX = "SMARTCRAWLER_"


def _read_providers(given: Any) -> list[str | type[Provider]]:
    """Parse a list of providers into the names of built-in ones and the classes of others. Raises ValueError.

    >>> _read_providers("Wikipedia, brave")
    ['wikipedia', 'brave']
    """
    entries = given if isinstance(given, (list, tuple)) else re.findall(r"[^\s,]+", str(given))
    providers = list(dict.fromkeys(map(_provider, entries)))
    taken = set(_PROVIDER_NAMES)
    for own in (each for each in providers if not isinstance(each, str)):
        if own.name in taken:
            raise ValueError(f"{own.__name__} needs a name of its own, as {own.name!r} is taken")
        taken.add(own.name)
    return providers


def _provider(entry: Any) -> str | type[Provider]:
    if not isinstance(entry, str):
        return _checked_provider(entry)
    if entry.lower() in _PROVIDER_NAMES:
        return entry.lower()
    if not re.search("[.:]", entry):
        raise ValueError(f"{entry!r} is neither the import path of a class nor one of {', '.join(_PROVIDER_NAMES)}")
    try:
        found = resolve_name(entry)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(f"cannot import {entry}: {error}") from None
    return _checked_provider(found)


def _checked_provider(kind: Any) -> type[Provider]:
    if not (isinstance(kind, type) and issubclass(kind, Provider)):
        raise ValueError(f"{getattr(kind, '__name__', kind)} is no subclass of smartcrawler.providers.Provider")
    if inspect.isabstract(kind):
        raise ValueError(f"{kind.__name__} must define {' and '.join(sorted(kind.__abstractmethods__))}")
    if not re.fullmatch(r"[\w-]+", str(getattr(kind, "name", ""))):
        raise ValueError(f"{kind.__name__} must have one word as its name")
    if resolve(kind.public_url, "about:blank") is None:
        raise ValueError(f"{kind.__name__} must have an http(s) URL as its public_url")
    if not set(kind.kinds) <= QUERY_KINDS:
        raise ValueError(f"the kinds of {kind.__name__} must be a set of {', '.join(sorted(QUERY_KINDS))}")
    return kind


def _web_url(url: str) -> str:
    if resolve(url, "about:blank") is None:
        raise ValueError("must be a URL that starts with http:// or https://")
    return url


def _header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be one line of ASCII, as it is sent in a header")
    return text


def _token(text: str) -> str:
    if not re.fullmatch(r"[\w.~-]{16,}", text, re.A):
        raise ValueError("must be 16 or more letters, digits or hyphens, which nobody can guess")
    return text


def _bundled_skip_sites() -> frozenset[str]:
    return frozenset(json.loads(files("smartcrawler").joinpath("skip_sites.json").read_text("utf-8")))


WebUrl = Annotated[str, AfterValidator(_web_url)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
Providers = Annotated[tuple[str | type[Provider], ...], BeforeValidator(_read_providers)]
Method = Literal["reverse_search", "site_ranker", "link_learning", "link_tree", "vocabulary"]


class Config(BaseModel, frozen=True):
    database_url: str = Field("sqlite:///smartcrawler.db", repr=False)
    providers: Providers = _DEFAULT_PROVIDERS
    provider_calls: NonNegativeInt | None = None
    language: str = "en"
    wikipedia_url: WebUrl | None = None
    wikidata_url: WebUrl | None = None
    mwmbl_url: WebUrl | None = None
    marginalia_url: WebUrl | None = None
    datacite_url: WebUrl | None = None
    portals_url: WebUrl | None = Field(None, repr=False)
    biotools_url: WebUrl | None = None
    bioregistry_url: WebUrl | None = Field(None, repr=False)
    searxng_url: WebUrl | None = Field(None, repr=False)
    brave_url: WebUrl | None = None
    mwmbl_key: HeaderText | None = Field(None, repr=False)
    marginalia_key: HeaderText | None = Field(None, repr=False)
    brave_key: HeaderText | None = Field(None, repr=False)
    contact: HeaderText | None = None
    allow_private: bool = False
    skip_sites: Annotated[frozenset[str], Listed] = Field(default_factory=_bundled_skip_sites)
    reuse_searches: bool = False
    token: Annotated[str, AfterValidator(_token)] | None = Field(None, repr=False)
    browser: str | None = None
    embedding_model: str | None = DEFAULT_MODEL
    warc_dir: Path | None = None
    recipes: Path | None = None
    credentials: dict[str, InstanceOf[Credential]] = Field(default_factory=dict, repr=False)
    seed_keys: dict[str, dict[str, str]] = Field(default_factory=dict, repr=False)
    """Internal: for each site, the keys that this run's seeds have had."""
    without: Annotated[frozenset[Method], Listed] = frozenset()
    """Internal: the methods that a benchmark switches off."""

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> Self:
        """Read and check the values: from Scrapy's settings, else the environment, else the defaults."""
        given: dict[str, Any] = {name: os.environ.get(_setting_name(name)) for name in cls.model_fields}
        given = {name: value for name, value in given.items() if value}
        given |= {name.removeprefix(PREFIX).lower(): settings[name] for name in settings if name.startswith(PREFIX)}
        # An empty value means unset, except where it can mean an empty list.
        given = {
            n: v for n, v in given.items() if v not in (None, "") or (v == "" and n in ("providers", "skip_sites"))
        }
        return validated(cls, given, "setting", _setting_name)

    def to_repeat(self, role: str) -> dict[str, str]:
        """Return the settings that decide what a run in this role finds. None is secret."""
        names = [each if isinstance(each, str) else f"{each.__module__}.{each.__qualname__}" for each in self.providers]
        own = {"providers": ",".join(names) or "none"} if role == "locate" else {}
        others = self.model_fields_set & {"language", "provider_calls", "embedding_model", "recipes"}
        own |= {name: str(getattr(self, name)) for name in sorted(others)}
        return {_setting_name(name): value for name, value in own.items()}

    @property
    def user_agent(self) -> str | None:
        is_given = self.contact and not is_placeholder(self.contact)
        return f"Robot SmartCrawler/{__version__} (+{self.contact})" if is_given else None

    @property
    def secrets(self) -> list[str]:
        """What must never be shown: each key, token and credential, and the password in each URL, in every spelling."""
        urls = [value for name, value in self if name.endswith("_url")]
        passwords = [_password_in(url) for url in urls if url and "@" in url]
        keys = [value for name, value in self if name.endswith("_key") or name == "token"]
        keys += [secret for credential in self.credentials.values() for secret in credential.secrets]
        found = [secret for secret in (*keys, *passwords) if secret and secret != "public"]
        return sorted(
            {form for secret in found for form in (secret, quote(secret, safe=""), quote_plus(secret), unquote(secret))}
        )

    @property
    def wikipedia(self) -> Wikipedia:
        wikipedia = Wikipedia(self.wikipedia_url or f"https://{self.language}.wikipedia.org/w/api.php")
        if not contact_problem(self.contact):
            wikipedia.interval = min(wikipedia.interval, INTERVAL_WITH_CONTACT)
        return wikipedia

    def build_providers(self) -> list[Provider]:
        available = [
            self.wikipedia,
            Wikidata(self.wikidata_url, language=self.language),
            Mwmbl(self.mwmbl_url, self.mwmbl_key),
            Marginalia(self.marginalia_url, self.marginalia_key, self.language),
            DataCite(self.datacite_url),
            Portals(self.portals_url),
            BioTools(self.biotools_url),
            Bioregistry(self.bioregistry_url),
            *([Searxng(self.searxng_url)] if self.searxng_url else []),
            Brave(self.brave_url, self.brave_key),
        ]
        own = [kind(language=self.language) for kind in self.providers if not isinstance(kind, str)]
        return [*(provider for provider in available if provider.name in self.providers), *own]

    def skips(self, site: str, *, is_seed: bool) -> bool:
        """Whether `skip_sites` excludes a stored site. An earlier seed is excluded only by a list that the user set."""
        return is_listed(site, self.skip_sites) and (not is_seed or "skip_sites" in self.model_fields_set)

    @field_validator("database_url")
    @classmethod
    def _check_database(cls, url: str) -> str:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
            raise ValueError("must be like sqlite:///smartcrawler.db or postgresql://user@host/name")
        if parsed.get_backend_name() == "sqlite" and (parsed.host or parsed.database in (None, "", ":memory:")):
            raise ValueError("must name a file, as in sqlite:///smartcrawler.db")
        return url

    @field_validator("credentials", mode="before")
    @classmethod
    def _read_credentials(cls, path: object) -> dict[str, Credential]:
        return read_credentials(str(path))

    @field_validator("language")
    @classmethod
    def _check_language(cls, code: str) -> str:
        if not re.fullmatch(r"[a-z]{2,3}", code := code.strip().lower()):
            raise ValueError("must be a language code, such as en or de")
        return code

    @field_validator("skip_sites")
    @classmethod
    def _as_sites(cls, names: frozenset[str]) -> frozenset[str]:
        return frozenset(as_address(name).site for name in names - {"none"})

    @field_validator("embedding_model")
    @classmethod
    def _check_model(cls, model: str) -> str | None:
        if model.lower() == "none":
            return None
        if not (Path(model).expanduser().is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", model)):
            raise ValueError(f"must be a folder or a name on the Hugging Face hub, such as {DEFAULT_MODEL}")
        return model

    @field_validator("browser")
    @classmethod
    def _find_program(cls, program: str | None) -> str | None:
        if program and not (program := which(program)):
            raise ValueError("names no program that can be run")
        return program

    @model_validator(mode="after")
    def _add_seed_keys(self) -> Self:
        for site, keys in self.seed_keys.items():
            credential = self.credentials.setdefault(site, Credential())
            credential.params = keys | credential.params
        return self

    @model_validator(mode="after")
    def _check_providers(self) -> Self:
        for provider, needed in (("searxng", "searxng_url"), ("brave", "brave_key")):
            if provider in self.providers and not getattr(self, needed):
                raise ValueError(f"the provider {provider} needs the setting {_setting_name(needed)}")
        return self


def _password_in(url: str) -> str | None:
    return urlsplit(url).password if url.startswith("http") else make_url(url).password


def _setting_name(name: str) -> str:
    return PREFIX + name.upper()
