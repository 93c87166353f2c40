"""Checking and parsing what a user typed: arguments and settings, sizes, ages and times."""

import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from smartcrawler.errors import BadInputError

Model = TypeVar("Model", bound=BaseModel)

Moment = datetime | date | timedelta | str

_SECONDS_PER_UNIT = {"": 86_400, "s": 1, "h": 3_600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_BYTES_PER_UNIT = {
    "": 2**20,
    "b": 1,
    **{f"{prefix}{end}": 1024**power for power, prefix in enumerate("kmgt", 1) for end in ("", "b", "ib")},
}


def _split(value: Any) -> Any:
    return re.findall(r"[^\s,]+", value.lower()) if isinstance(value, str) else value


Listed = BeforeValidator(_split)
"""Marks a collection that may be given as names between commas."""


def validated(
    model: type[Model], given: Mapping[str, Any], noun: str, spell: Callable[[str], str] = str, context: Any = None
) -> Model:
    """Check `given` against the model. `spell` gives a field's name as the user writes it."""
    for name in given.keys() - model.model_fields.keys():
        known = get_close_matches(name, model.model_fields, 1)
        hint = (
            f"did you mean {spell(known[0])}?" if known else f"choose from {', '.join(map(spell, model.model_fields))}"
        )
        raise BadInputError(f"unknown {noun} {spell(name)}; {hint}")
    try:
        return model.model_validate(given, context=context)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        reason = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        if not error["loc"]:
            raise BadInputError(reason) from None
        name = spell(str(error["loc"][0]))
        if error["type"] == "missing":
            raise BadInputError(f"the {noun} {name} is required, as in {name}=bird") from None
        # Our own messages quote what they may; a setting's value can hold a password.
        got = "" if error["type"] == "value_error" else f" (got {error['input']!r})"
        raise BadInputError(f"bad {noun} {name}: {reason}{got}") from None


def as_bytes(size: str) -> float:
    return _parse_quantity(size, _BYTES_PER_UNIT, "a size such as 500MB")


def as_seconds(age: str) -> float:
    return _parse_quantity(age, _SECONDS_PER_UNIT, "an age such as 90d")


def as_timestamp(given: Moment) -> float:
    """Convert a time, or an age before now, to seconds since the epoch. A time without a zone is in UTC, as in feeds.

    >>> as_timestamp("1970-01-02"), as_timestamp(date(1970, 1, 2)), as_timestamp("1970-01-02T01:00+01:00")
    (86400.0, 86400.0, 86400.0)
    """
    if isinstance(given, timedelta):
        return time.time() - given.total_seconds()
    text = str(given).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        if text.isdecimal():
            raise ValueError(f"{text!r} is neither a date such as 2026-05-01 nor an age such as 30d") from None
        return time.time() - _parse_quantity(
            text, _SECONDS_PER_UNIT, "a date such as 2026-05-01, or an age such as 30d"
        )
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _parse_quantity(text: str, units: dict[str, int], wanted: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not (match and match[2] in units):
        raise ValueError(f"{text!r} is not {wanted}")
    return float(match[1]) * units[match[2]]
