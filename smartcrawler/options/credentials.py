"""The credentials file: the cookies, headers and parameters that the user is entitled to send to each site."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smartcrawler.options.inputs import as_address

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
# A short or wordlike value may occur in the site's own text, so hiding it everywhere would garble that text.
_ORDINARY = re.compile(r".{0,5}|[a-z]{1,9}")
_SWITCH = re.compile(r".{0,3}|true|false|accepted|agreed", re.I)
_SETTING = re.compile(
    r"(?:.*[-_])?(?:lang\w*|locale|country|region|currency|view|layout|theme|skin|mode|format|output|version|accept\w*"
    r"|sort|order|per\w*|size|limit|rows|terms|consent|disclaimer|with)",
    re.I,
)


@dataclass(repr=False)
class Credential:
    """One site's entry."""

    cookies: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    needs_https: bool = False

    @property
    def secrets(self) -> dict[str, str]:
        """Each value that must not be shown anywhere, with its name."""
        return {value: name for name, value in self._values if not _ORDINARY.fullmatch(value)}

    @property
    def plain_secrets(self) -> dict[str, str]:
        """The short or wordlike secrets, hidden only as whole values. A setting or a "yes" is no secret."""
        ordinary = ((name, value) for name, value in self._values if _ORDINARY.fullmatch(value))
        return {value: name for name, value in ordinary if not (_SWITCH.fullmatch(value) or _SETTING.fullmatch(name))}

    @property
    def _values(self) -> list[tuple[str, str]]:
        in_headers = ((name, re.sub(r"(?i)^(?:bearer|basic|token) ", "", v)) for name, v in self.headers.items())
        return [*self.cookies.items(), *self.params.items(), *in_headers]


def read_credentials(path: str | Path) -> dict[str, Credential]:
    """Read a credentials file into entries by site. Raises ValueError, whose message never quotes a value."""
    try:
        tables = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise ValueError(f"must name a TOML file, which cannot be read: {error.strerror}") from None
    except ValueError as error:
        place = re.search(r"\(at (line \d+)", str(error))
        raise ValueError(f"its file is not TOML in UTF-8{f' (see {place[1]})' if place else ''}") from None
    entries = {}
    for name, table in tables.items():
        unknown = table.keys() - {"cookie", "headers", "params"} if isinstance(table, dict) else {name}
        if unknown:
            wanted = 'each entry must be a quoted site, as in ["example.org"], with cookie, headers or params'
            raise ValueError(f"{wanted}, and not {min(unknown)!r}")
        entries[as_address(name).site] = _entry(name, table)
    return entries


def _entry(site: str, table: dict[str, Any]) -> Credential:
    headers, params = _texts(site, "headers", table), _texts(site, "params", table)
    cookies = [table.get("cookie", ""), *(headers.pop(name) for name in list(headers) if name.lower() == "cookie")]
    if not all(isinstance(cookie, str) and (not cookie or "=" in cookie) for cookie in cookies):
        raise ValueError(f'the cookie for {site} must be text such as "session=..."')
    if not all(value.isascii() and value.isprintable() for value in (*cookies, *headers.values())):
        raise ValueError(f"the cookie and headers for {site} must each be one line of ASCII")
    if not all(map(_HEADER_NAME.fullmatch, headers)):
        raise ValueError(f"a header for {site} has no valid name")
    pairs = (pair.strip().partition("=") for cookie in cookies for pair in cookie.split(";") if "=" in pair)
    return Credential({name: value for name, _, value in pairs}, headers, params, site.lower().startswith("https:"))


def _texts(site: str, kind: str, table: dict[str, Any]) -> dict[str, str]:
    values = table.get(kind, {})
    if not (isinstance(values, dict) and all(type(value) in (str, int) for value in values.values())):
        raise ValueError(f'the {kind} for {site} must be a table such as {{ name = "value" }}')
    return {name: str(value) for name, value in values.items()}
