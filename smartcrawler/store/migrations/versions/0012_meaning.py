"""Keep a topic's found terms, and its general catalogues with their matches. Raise two kinds of event to say so."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_BATCH_ROWS = 1000
_ADDED: dict[tuple[str, int], dict[str, Any]] = {
    ("fetch", 2): {"version": 3, "is_general": False},
    ("topic", 1): {"version": 2, "neighbours": []},
}
_steps = sa.table("steps", sa.column("run"), sa.column("number"), sa.column("step", sa.JSON))


def upgrade() -> None:
    op.add_column("topics", sa.Column("terms", sa.JSON))
    op.add_column("sites", sa.Column("general", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("forms", sa.Column("matches", sa.BigInteger))
    connection, place = op.get_bind(), sa.tuple_(_steps.c.run, _steps.c.number)
    found = sa.select(_steps.c.run, _steps.c.number, sa.cast(_steps.c.step, sa.Text))
    batch = found = found.order_by(_steps.c.run, _steps.c.number).limit(_BATCH_ROWS)
    update = _steps.update().where(_steps.c.run == sa.bindparam("of_run"), _steps.c.number == sa.bindparam("at"))
    while rows := connection.execute(batch).all():
        changed = [{"of_run": run, "at": at, "step": step} for run, at, text in rows if (step := _raised(text))]
        if changed:
            connection.execute(update, changed)
        batch = found.where(place > sa.tuple_(*map(sa.literal, rows[-1][:2])))


def _raised(text: str) -> dict[str, Any] | None:
    """Return the event in its new version, or None if it has none or is broken."""
    try:
        event: dict[str, Any] = json.loads(text)
        return event | _ADDED[event["type"], event["version"]]
    except (ValueError, LookupError, TypeError):
        return None
