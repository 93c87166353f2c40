"""Convert old events, runs and leases to their current shapes, so that the code needs one reader for each."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
import Stemmer
from alembic import op

revision = "0009"
down_revision = "0008"

_BATCH_ROWS = 500
_SAMPLE_WORDS = 80
_LANGUAGE_OF_SCRIPT = {"CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "DEVANAGARI": "hi"}
_SURFACE_DEFAULTS = {"fill": {}, "sites": [], "via": "auto"}
_NOT_ARGUMENTS = ("also", "exclude", "about", "with_credentials")  # though a run's signature has them

_steps = sa.table("steps", sa.column("run"), sa.column("number"), sa.column("step", sa.JSON))
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "topic", "max_requests")),
    sa.column("arguments", sa.JSON),
    sa.column("call", sa.JSON),
)
_sites = sa.table("sites", sa.column("topic"), sa.column("site"), sa.column("sample", sa.JSON))
_pages = sa.table("pages", sa.column("topic"), sa.column("key"), sa.column("site"))


def upgrade() -> None:
    connection = op.get_bind()
    for run in _rows(connection, sa.select(_runs), _runs.c.id):
        _convert_run(connection, run)
        _convert_events(connection, run)
    if sa.inspect(connection).has_table("procrastinate_jobs"):
        op.execute(
            "UPDATE procrastinate_jobs SET args = (args - 'worth' - 'floor')"
            " || jsonb_build_object('priority', args -> 'worth', 'min_priority', args -> 'floor')"
            " WHERE task_name = 'turn' AND args -> 'worth' IS NOT NULL"
        )


def _rows(connection: sa.Connection, found: sa.Select[*tuple[Any, ...]], key: sa.ColumnElement[int]) -> Iterator[Any]:
    """Yield the rows in order of `key`. Each batch is read whole, so the caller may update the table meanwhile."""
    batch = found = found.order_by(key).limit(_BATCH_ROWS)
    while rows := connection.execute(batch).all():
        yield from rows
        batch = found.where(key > getattr(rows[-1], key.name))


def _convert_run(connection: sa.Connection, run: Any) -> None:
    """Give a run its call, and give the signature of a surface run the arguments that were added later.

    Only the user could start a run that has no call. Its signature has the seeds without their schemes, so a resumed
    crawl tries both.
    """
    given = {name: value for name, value in run.arguments.items() if name not in _NOT_ARGUMENTS}
    call = run.call or {"arguments": given | {"max_requests": run.max_requests}, "is_users": True}
    arguments = _SURFACE_DEFAULTS | run.arguments if "scope" in run.arguments else run.arguments
    connection.execute(_runs.update().where(_runs.c.id == run.id).values(arguments=arguments, call=call))


def _convert_events(connection: sa.Connection, run: Any) -> None:
    """Raise a run's answers and fetches to version 2. A broken event stays as it is, and a replay skips it."""
    text = sa.cast(_steps.c.step, sa.Text)
    found = sa.select(_steps.c.number, text).where(
        _steps.c.run == run.id, text.not_like('{"type":"fetch","version":2,%')
    )
    is_the_step = (_steps.c.run == run.id) & (_steps.c.number == sa.bindparam("step_number"))
    update = _steps.update().where(is_the_step)
    for number, stored in _rows(connection, found, _steps.c.number):
        try:
            event = _as_version_2(json.loads(stored))
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        if event:
            connection.execute(update, {"step_number": number, "step": event})
            _add_sample(connection, run.topic, event)


def _as_version_2(old: dict[str, Any]) -> dict[str, Any] | None:
    """Convert an answer or a fetch of version 1, or return None for any other event.

    The first events have neither a type nor a version. A hit has no endpoints, and a fetch has only its forms' roles.
    """
    kind = old.get("type") or ("answer" if "query" in old else "fetch")
    if old.get("version", 1) != 1 or kind not in ("answer", "fetch"):
        return None
    event = {"type": kind, "version": 2} | {n: v for n, v in old.items() if n not in ("type", "version", "roles")}
    if kind == "answer":
        return event | {"hits": [[url, title, snippet, []] for url, title, snippet in old["hits"]]}
    forms = [[role, role] for role in old.get("roles", ())]
    return event | {"status": old.get("status", 0), "forms": forms, "phrases": [], "excluded": "", "embedding": None}


def _add_sample(connection: sa.Connection, topic: int, event: dict[str, Any]) -> None:
    """Make the words of a fetched page the sample of its site, if that has none. A verdict teaches by the sample."""
    page, words = event.get("page"), event.get("terms")
    if not (isinstance(page, str) and isinstance(words, dict) and words):
        return
    site = sa.select(_pages.c.site).where(_pages.c.topic == topic, _pages.c.key == page).scalar_subquery()
    lacks_one = (_sites.c.topic == topic, _sites.c.site == site, _sites.c.sample.is_(None))
    if connection.scalar(sa.select(_sites.c.site).where(*lacks_one)):
        weights = dict.fromkeys(map(_stem, filter(None, list(words)[:_SAMPLE_WORDS])), 1.0)
        connection.execute(_sites.update().where(*lacks_one).values(sample={"weights": weights, "embedding": None}))


def _stem(word: str) -> str:
    language = _LANGUAGE_OF_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], "en")
    stem = unicodedata.normalize("NFD", Stemmer.Stemmer(language, 0).stemWord(word))
    return re.sub("[\u0300-\u036f]", "", stem) or word
