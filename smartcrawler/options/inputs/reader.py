"""Reading an argument's seeds or queries, from a file only if its caller may name one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from smartcrawler.options.callers import Caller
from smartcrawler.options.inputs.files import Note, file_or_text, looks_like_file
from smartcrawler.options.inputs.queries import read_queries
from smartcrawler.options.inputs.seeds import Seed, read_seeds
from smartcrawler.pages.text import clean


@dataclass
class InputReader:
    """Reads seeds and queries from text, a path or a list of those. Its methods raise ValueError."""

    caller: Caller
    notes: list[Note] = field(default_factory=list)
    """Messages for the user on how the inputs were read."""

    def seeds(self, given: Any) -> list[Seed]:
        seeds: dict[str, Seed] = {}
        for part in map(self._file_or_text, given if isinstance(given, (list, tuple)) else [given]):
            if isinstance(part, str) and looks_like_file(part):
                raise ValueError(f"{part!r} looks like a file's name, and {self._rule}")
            seeds |= {seed.address.key: seed for seed in read_seeds(part, self.notes)}
        return list(seeds.values())

    def queries(self, given: Any) -> list[str]:
        if isinstance(given, (list, tuple)):
            return list(dict.fromkeys(filter(None, self._listed_queries(given))))
        if isinstance(part := self._file_or_text(given), str) and looks_like_file(part):
            self.notes.append(Note(f"{part!r} is taken as a query, as {self._rule}", is_warning=True))
        return read_queries(part, self.notes)

    @property
    def _rule(self) -> str:
        return "only a pathlib.Path names a file" if self.caller.is_user else "no file is read for a server's client"

    def _listed_queries(self, given: list[Any] | tuple[Any, ...]) -> Iterator[str]:
        """Yield a list's queries. A string is one query, whatever commas it has, and a path is read as a file."""
        for member in given:
            yield from self.queries(member) if isinstance(member, PathLike) else [clean(_as_text(member))]

    def _file_or_text(self, given: Any) -> Path | str:
        if isinstance(given, PathLike):
            if not self.caller.is_user:
                raise ValueError(self._rule)
            return Path(given)
        text = _as_text(given).strip()
        return file_or_text(text) if self.caller is Caller.COMMAND_LINE else text


def _as_text(given: Any) -> str:
    """Convert a string or an integer to text. Refuse the rest: a table's None or NaN must not become a word."""
    if not isinstance(given, (str, int)):
        raise ValueError(f"must be text, a path or a list of those, which {repr(given)[:40]} is not")
    return str(given)
