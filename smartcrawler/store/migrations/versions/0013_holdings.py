"""Keep count of each database's records, keep the copies that were found, and list a feed's records by number."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_COLUMNS = "topic, form, site, records, live, retired, first_seen, changed_at, harvested_at, revision"
_COUNTS = ("records", "live", "retired")
_IS_LIVE = "{row}withdrawn_at IS NULL"
_COUNTED = dict(zip(_COUNTS, ("true", _IS_LIVE, _IS_LIVE + " AND {row}retired"), strict=True))
_WATCHED = "form, withdrawn_at, retired, changed_at, fetched_at, url, title, text, data, common"


def upgrade() -> None:
    op.create_table(
        "holdings",
        sa.Column("topic", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("form", sa.Text, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in (*_COUNTS, "revision")),
        *(sa.Column(name, sa.Double) for name in ("first_seen", "changed_at", "harvested_at")),
    )
    op.create_table(
        "copies",
        sa.Column("topic", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("things", sa.JSON, nullable=False),
    )
    op.create_table(
        "feed_records",
        sa.Column("record", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("chain", sa.Integer, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO feed_records (record, chain) SELECT records.number, members.chain FROM members"
        " JOIN runs ON runs.id = members.chain"
        " JOIN records ON records.topic = runs.topic AND records.key = members.key WHERE members.kind = 'record'"
    )
    op.execute("DELETE FROM members WHERE kind = 'record'")
    _make_json_standard()
    op.execute(f"INSERT INTO holdings ({_COLUMNS}) {_summed('records')}")
    op.drop_index("records_by_form")
    op.create_index("records_by_form", "records", ["topic", "form", "number"])
    if op.get_bind().dialect.name == "postgresql":
        _count_on_postgresql()
    else:
        _count_on_sqlite()


def _make_json_standard() -> None:
    """Format 0001 kept NaN, Infinity and half of a surrogate pair as a source had sent them. They become text."""
    records, connection = sa.table("records", sa.column("number"), sa.column("data", sa.JSON)), op.get_bind()
    text = sa.cast(records.c.data, sa.Text)
    may_be_odd = sa.or_(*(text.contains(mark, autoescape=True) for mark in ("NaN", "Infinity", "\\ud")))
    for number in connection.scalars(sa.select(records.c.number).where(may_be_odd)).all():
        stored = connection.execute(sa.select(text).where(records.c.number == number)).scalar_one()
        written = json.dumps(json.loads(stored, parse_constant=str), ensure_ascii=False)
        data = json.loads(written.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        connection.execute(records.update().where(records.c.number == number).values(data=data))


def _summed(table: str) -> str:
    counts = ", ".join(f"count(CASE WHEN {test.format(row='')} THEN 1 END) AS {n}" for n, test in _COUNTED.items())
    dates = "min(first_seen), max(changed_at), max(fetched_at)"
    return f"SELECT topic, form, min(site), {counts}, {dates}, 1 FROM {table} GROUP BY topic, form"


def _adding(rows: str) -> str:
    counts = (f"{name} = holdings.{name} + excluded.{name}" for name in (*_COUNTS, "revision"))
    dates = (
        f"{name} = CASE WHEN holdings.records = 0 OR holdings.{name} IS NULL OR excluded.{name} {sign} holdings.{name}"
        f" THEN excluded.{name} ELSE holdings.{name} END"
        for name, sign in (("first_seen", "<"), ("changed_at", ">"), ("harvested_at", ">"))
    )
    changes = ", ".join([*counts, *dates])
    return f"INSERT INTO holdings ({_COLUMNS}) {rows} ON CONFLICT (topic, form) DO UPDATE SET {changes};"


def _count_on_sqlite() -> None:
    counts = ", ".join(test.format(row="new.") for test in _COUNTED.values())
    add = _adding(
        f"VALUES (new.topic, new.form, new.site, {counts}, new.first_seen, new.changed_at, new.fetched_at, 1)"
    )
    less = ", ".join(f"{name} = {name} - ({test.format(row='old.')})" for name, test in _COUNTED.items())
    subtract = f"UPDATE holdings SET {less}, revision = revision + 1"
    subtract += " WHERE topic = old.topic AND form = old.form;"
    forget = "DELETE FROM feed_records WHERE record = old.number;"
    op.execute(f"CREATE TRIGGER holdings_added AFTER INSERT ON records BEGIN {add} END")
    op.execute(f"CREATE TRIGGER holdings_dropped AFTER DELETE ON records BEGIN {subtract} {forget} END")
    op.execute(f"CREATE TRIGGER holdings_changed AFTER UPDATE OF {_WATCHED} ON records BEGIN {subtract} {add} END")


def _count_on_postgresql() -> None:
    """Each trigger runs once for a statement. One for each row would leave as many dead versions of a count."""
    less = ", ".join(f"{name} = holdings.{name} - gone.{name}" for name in _COUNTS)
    subtract = f"UPDATE holdings SET {less}, revision = revision + 1 FROM ({_summed('earlier')}) AS gone"
    subtract += " WHERE holdings.topic = gone.topic AND holdings.form = gone.form;"
    add, forget = _adding(_summed("later")), "DELETE FROM feed_records WHERE record IN (SELECT number FROM earlier);"
    for name, event, tables, body in (
        ("holdings_added", "INSERT", "NEW TABLE AS later", add),
        ("holdings_dropped", "DELETE", "OLD TABLE AS earlier", subtract + forget),
        ("holdings_changed", "UPDATE", "OLD TABLE AS earlier NEW TABLE AS later", subtract + add),
    ):
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body} RETURN NULL; END$$")
        op.execute(
            f"CREATE TRIGGER {name} AFTER {event} ON records REFERENCING {tables}"
            f" FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
        )
