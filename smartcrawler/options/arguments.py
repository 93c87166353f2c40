"""The spiders' arguments."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from smartcrawler.errors import BadInputError
from smartcrawler.forms.common_names import TIMES, conditions_for, is_span
from smartcrawler.forms.model import Form
from smartcrawler.items import Kind
from smartcrawler.options.callers import Caller
from smartcrawler.options.inputs import InputReader, Note, Seed
from smartcrawler.options.validation import Listed, as_bytes, validated
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import keys_in
from smartcrawler.table.conditions import read_conditions

_MAX_KEYWORD_CHARACTERS = 200
_NOT_IN_SIGNATURE = (
    "keyword",
    "max_requests",
    "kinds",
    "max_bytes",
    "resume",
    "probe",
    "like",
    "also",
    "exclude",
    "about",
    "strike",
)
_DESCRIPTION_FIELDS = ("also", "exclude", "about", "strike")
_MAX_ABOUT_CHARACTERS = 2000
_MAX_TERMS = 50
_SWITCH_SYNONYMS = {"1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false"}

Budget = Annotated[PositiveInt, Field(lt=2**63)]  # as much as a database's column holds
Lowered = BeforeValidator(lambda value: str(value).strip().lower())
AutoOrSwitch = Annotated[
    Literal["auto", "true", "false"], BeforeValidator(lambda word: _SWITCH_SYNONYMS.get(word, word)), Lowered
]


class Arguments(BaseModel, frozen=True):
    """The validated arguments that every spider takes."""

    keyword: str
    also: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strike: tuple[str, ...] = ()
    about: Annotated[str, AfterValidator(clean), Field(max_length=_MAX_ABOUT_CHARACTERS)] = ""
    max_requests: Budget = 2000
    render: Annotated[Literal["auto", "never", "always"], Lowered] = "auto"
    kinds: Annotated[frozenset[Kind], Listed] = frozenset()
    resume: AutoOrSwitch = "auto"
    seeds: tuple[Seed, ...] = ()
    max_pages: PositiveInt = 100
    max_depth: NonNegativeInt = 4
    file_types: Annotated[frozenset[str], Listed] = frozenset()
    _reader: InputReader = PrivateAttr(default_factory=lambda: InputReader(Caller.PYTHON))

    @classmethod
    def read(cls, given: Mapping[str, Any], caller: Caller = Caller.COMMAND_LINE) -> Self:
        return validated(cls, given, "argument", context=InputReader(caller))

    @classmethod
    def names(cls) -> list[str]:
        return list(cls.model_fields)

    def model_post_init(self, context: InputReader | None) -> None:
        if context:
            self._reader.caller, self._reader.notes = context.caller, context.notes

    @property
    def caller(self) -> Caller:
        return self._reader.caller

    @property
    def notes(self) -> list[Note]:
        """How the files that the arguments name were read, and hints."""
        return [*self._reader.notes, *_hints_on(self.keyword, self.caller)]

    @property
    def named_sites(self) -> set[str]:
        """The sites that the caller has sent the crawl to."""
        return {seed.address.site for seeds in self._addresses.values() for seed in seeds}

    @property
    def description(self) -> dict[str, Any]:
        """The parts of the topic's description that are given. An empty one clears what is stored."""
        return self.model_dump(include=self.model_fields_set & set(_DESCRIPTION_FIELDS))

    @property
    def signature(self) -> dict[str, Any]:
        """The arguments that make two runs the same crawl. Their budgets and feeds may differ.

        Runs store it, so a new argument needs a migration that adds its default to the stored signatures.
        """
        given = self.model_dump(exclude={*_NOT_IN_SIGNATURE, "seeds", "file_types"})
        lists = {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
        return (
            given | lists | {"seeds": sorted(s.address.key for s in self.seeds), "file_types": sorted(self.file_types)}
        )

    def to_repeat(self) -> dict[str, Any]:
        """Return the given arguments as JSON that names no file, without those that are stored with the topic."""
        given = self.model_dump(
            mode="json", include=self.model_fields_set - {"seeds", "like", "kinds", *_DESCRIPTION_FIELDS}
        )
        given["seeds"] = [seed.as_given for seed in self.seeds]
        return {name: value for name, value in given.items() if value != []}

    def keys_in_seeds(self) -> dict[str, dict[str, str]]:
        """Return the API keys in the seeds, by site. A 'key' that differs from seed to seed names a record instead."""
        given: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for seed in chain.from_iterable(self._addresses.values()):
            for name, value in keys_in(seed.address.url).items():
                given[seed.address.site, name].add(value)
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for (site, name), (value, *others) in given.items():
            if others and name != "key":
                raise BadInputError(f"bad argument seeds: they give {site} several of {name}, but a run takes one")
            if not others:
                found[site][name] = value
        return dict(found)

    def without_parameters(self, by_site: Mapping[str, Collection[str]]) -> Self:
        """Return a copy whose seeds lack these parameters. A credential is added only as a request leaves."""
        bare = {
            name: tuple(seed.without(by_site.get(seed.address.site, ())) for seed in seeds)
            for name, seeds in self._addresses.items()
            if seeds
        }
        return self.model_copy(update=bare)

    @property
    def _addresses(self) -> dict[str, tuple[Seed, ...]]:
        """The arguments that hold URLs."""
        return {"seeds": self.seeds}

    def depth_within(self, depth_limit: int) -> int:
        """Return the depth limit. Scrapy's DEPTH_LIMIT, unless 0, stands in for max_depth; of both, the lower holds."""
        if not depth_limit:
            return self.max_depth
        return min(self.max_depth, depth_limit) if "max_depth" in self.model_fields_set else depth_limit

    @field_validator("keyword")
    @classmethod
    def _check_keyword(cls, keyword: str) -> str:
        keyword = clean(keyword)
        if not _has_word(keyword):
            raise ValueError("must hold a word, such as bird")
        if len(keyword) > _MAX_KEYWORD_CHARACTERS:
            raise ValueError(f"must not be longer than {_MAX_KEYWORD_CHARACTERS} characters")
        return keyword

    @field_validator("also", "exclude", "strike", mode="before")
    @classmethod
    def _read_terms(cls, given: Any) -> list[str]:
        parts = given if isinstance(given, (list, tuple)) else re.split("[,;，、\n]", str(given))
        terms = list(dict.fromkeys(filter(None, (clean(str(part)).strip('"“”') for part in parts))))
        if len(terms) > _MAX_TERMS:
            raise ValueError(f"must not have more than {_MAX_TERMS} terms")
        if odd := [term for term in terms if not _has_word(term) or len(term) > _MAX_KEYWORD_CHARACTERS]:
            raise ValueError(f"must be words or short phrases between commas, which {odd[0][:40]!r} is not")
        return terms

    @field_validator("seeds", mode="before")
    @classmethod
    def _read_seeds(cls, given: Any, info: ValidationInfo) -> list[Seed]:
        return _reader_in(info).seeds(given)

    @field_validator("file_types")
    @classmethod
    def _as_extensions(cls, given: frozenset[str]) -> frozenset[str]:
        extensions = frozenset(name.rpartition(".")[2] for name in given)
        if not all(map(str.isalnum, extensions)):
            raise ValueError("must be endings of file names, such as pdf,csv")
        return extensions


class ExploreArguments(Arguments, frozen=True):
    probe: bool = True


class LocatorArguments(ExploreArguments, frozen=True):
    explore: bool = True
    like: tuple[Seed, ...] = ()

    @property
    def _addresses(self) -> dict[str, tuple[Seed, ...]]:
        return {"seeds": self.seeds, "like": self.like}

    @field_validator("like", mode="before")
    @classmethod
    def _read_examples(cls, given: Any, info: ValidationInfo) -> list[Seed]:
        return cls._read_seeds(given, info)


class SurfaceArguments(Arguments, frozen=True):
    max_requests: Budget = 10_000
    queries: tuple[str, ...] = ()
    details: AutoOrSwitch = "auto"
    scope: Annotated[Literal["all", "topic", "queries"], Lowered] = "all"
    fill: dict[str, str] = {}
    sites: tuple[str, ...] = ()
    via: Annotated[Literal["auto", "html"], Lowered] = "auto"

    @field_validator("fill", mode="before")
    @classmethod
    def _read_fill(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        pairs = [
            part.partition("=") for part in _with_years_as_range(re.split(r"&(?=[^&=]+=|year *[<>])", given.strip()))
        ]
        if not all(name.strip() and value.strip() for name, _, value in pairs):
            raise ValueError("must be NAME=VALUE, with & between several")
        values = {unquote(name.strip()): unquote(value.strip()) for name, _, value in pairs}
        if len(values) < len(pairs):
            raise ValueError("must name each field once")
        return values

    @field_validator("sites", mode="before")
    @classmethod
    def _read_sites(cls, given: Any, info: ValidationInfo) -> list[str]:
        return sorted({seed.address.site for seed in cls._read_seeds(given, info)})

    @field_validator("queries", mode="before")
    @classmethod
    def _read_queries(cls, given: Any, info: ValidationInfo) -> list[str]:
        return _reader_in(info).queries(given)

    @model_validator(mode="after")
    def _check_templates(self) -> "SurfaceArguments":
        self.template_forms()
        for name, value in self.fill.items():
            if name in TIMES and is_span(value):
                try:
                    conditions_for(name, value)
                except ValueError as error:
                    raise ValueError(f"bad argument fill: {error}") from None
        if self.scope == "queries" and not (self.queries or self.fill):
            raise ValueError("scope=queries needs the argument queries or fill")
        if self.sites and self.seeds:
            raise ValueError("give sites, for their stored databases, or seeds, to explore them, but not both")
        return self

    def template_forms(self) -> list[Form]:
        """Return the forms that the seeds with '{query}' in them describe."""
        forms = []
        for seed in self.seeds:
            if seed.template:
                scheme = "" if seed.has_scheme else seed.address.url.partition("//")[0] + "//"
                forms.append(Form.from_pattern(f"{seed.address.origin}/", scheme + seed.template))
                forms[-1].role, forms[-1].reason = "database", "you have given it as a seed"
        return forms


class DownloadArguments(Arguments, frozen=True):
    max_requests: Budget = 10_000
    max_bytes: Budget = 2**30
    sites: tuple[str, ...] = ()
    forms: Annotated[tuple[str, ...], Listed] = ()
    where: tuple[str, ...] = ()
    change: Annotated[Literal["new", "changed", "withdrawn"], Lowered] | None = None
    merge: bool = False

    @field_validator("sites", mode="before")
    @classmethod
    def _read_sites(cls, given: Any, info: ValidationInfo) -> list[str]:
        return sorted({seed.address.site for seed in cls._read_seeds(given, info)})

    @field_validator("where", mode="before")
    @classmethod
    def _read_conditions(cls, given: Any) -> list[str]:
        return list(map(str, read_conditions(map(str, given) if isinstance(given, (list, tuple)) else [str(given)])))

    @field_validator("max_bytes", mode="before")
    @classmethod
    def _read_size(cls, given: Any) -> Any:
        return int(as_bytes(given)) if isinstance(given, str) and not given.strip().isdecimal() else given

    @model_validator(mode="after")
    def _check_own(self) -> "DownloadArguments":
        if others := sorted(self.model_fields_set - set(own := self.names())):
            raise ValueError(f"download takes no argument {others[0]}; choose from {', '.join(own)}")
        return self

    @classmethod
    def names(cls) -> list[str]:
        shared = ("keyword", "file_types", "max_requests", "resume", "kinds")
        return [name for name in cls.model_fields if name in shared or name not in Arguments.model_fields]


def _with_years_as_range(parts: list[str]) -> Iterator[str]:
    """Yield the parts of `fill`, with any bounds of the year as one range.

    >>> list(_with_years_as_range(["year>=1800", "creators=Gould", "year<1900"]))
    ['creators=Gould', 'year=1800..1899']
    """
    ends = {}
    for part in filter(None, parts):
        if bound := re.fullmatch(r" *year *([<>])(=?) *(\d{4}) *", part):
            ends[bound[1]] = int(bound[3]) + (0 if bound[2] else 1 if bound[1] == ">" else -1)
        else:
            yield part
    if ends:
        yield f"year={ends.get('>', '')}..{ends.get('<', '')}"


def _reader_in(info: ValidationInfo) -> InputReader:
    return info.context or InputReader(Caller.PYTHON)


def _has_word(text: str) -> bool:
    return any(character.isalnum() or not character.isascii() for character in text)


def _hints_on(keyword: str, caller: Caller) -> Iterator[Note]:
    """Yield a warning if the keyword has a search engine's operators, which are taken as plain words."""
    excluded = re.findall(r'\s-(?:"([^"]+)"|([^\W\d]\S*))', keyword)
    first, *others = (term.strip('" ') for term in re.sub(r'\s-(?:"[^"]+"|[^\W\d]\S*)', "", keyword).split(" OR "))
    if others or excluded:
        meant = {"keyword": first, "also": ",".join(others), "exclude": ",".join(map("".join, excluded))}
        if caller is Caller.COMMAND_LINE:
            arguments = " ".join(f"-a {shlex.quote(f'{name}={value}')}" for name, value in meant.items() if value)
        else:
            arguments = ", ".join(f"{name}={value!r}" for name, value in meant.items() if value)
        yield Note(f"The keyword is taken as one phrase, without operators. You may mean {arguments}", is_warning=True)
