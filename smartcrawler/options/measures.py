"""Sizes, ages and times as people give them. Each function raises ValueError."""

import re
import time
from datetime import UTC, date, datetime, timedelta

Moment = datetime | date | timedelta | str

_SECONDS = {"": 86_400, "s": 1, "h": 3_600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_BYTES = {
    "": 2**20,
    "b": 1,
    **{f"{prefix}{end}": 1024**power for power, prefix in enumerate("kmgt", 1) for end in ("", "b", "ib")},
}


def as_bytes(size: str) -> float:
    return _measure(size, _BYTES, "a size such as 500MB")


def as_seconds(age: str) -> float:
    return _measure(age, _SECONDS, "an age such as 90d")


def as_timestamp(given: Moment) -> float:
    """A time, or an age before now. A time without a zone is in UTC, as those in feeds are.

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
        return time.time() - _measure(text, _SECONDS, "a date such as 2026-05-01, or an age such as 30d")
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _measure(text: str, units: dict[str, int], wanted: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not (match and match[2] in units):
        raise ValueError(f"{text!r} is not {wanted}")
    return float(match[1]) * units[match[2]]
