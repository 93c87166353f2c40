"""The first tables and their full-text indexes."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "topics",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("keyword", sa.Text, nullable=False),
        sa.Column("learned", sa.JSON),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("topic", sa.Integer, nullable=False),
        sa.Column("chain", sa.Integer, nullable=False),
        sa.Column("journal", sa.Integer, nullable=False),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("max_requests", sa.BigInteger, nullable=False),
        sa.Column("budget", sa.BigInteger, nullable=False),
        sa.Column("requests", sa.BigInteger, nullable=False),
        sa.Column("pool", sa.BigInteger),
        sa.Column("spider", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("job", sa.Text),
        sa.Column("arguments", sa.JSON, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    op.create_table(
        "steps",
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("step", sa.JSON, nullable=False),
    )
    op.create_table(
        "members",
        sa.Column("chain", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
    )
    op.create_table(
        "robots",
        sa.Column("journal", sa.Integer, primary_key=True),
        sa.Column("origin", sa.Text, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("rules", sa.Text, nullable=False),
        sa.Column("fetched_at", sa.Double, nullable=False),
    )
    op.create_table(
        "harvests",
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("site", sa.Text, primary_key=True),
        sa.Column("requests", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "sites",
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("site", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("found_by", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("via", sa.Text),
        sa.Column("stop_rule", sa.Text),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("relevant", sa.Boolean, nullable=False),
        sa.Column("visits", sa.Integer, nullable=False),
        sa.Column("journal", sa.Integer, nullable=False),
    )
    op.create_table(
        "pages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("topic", sa.Integer, nullable=False),
        sa.Column("similarity_count", sa.Integer, nullable=False),
        sa.Column("depth", sa.Integer, nullable=False),
        sa.Column("links_total", sa.Integer, nullable=False),
        sa.Column("links_distinct", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("fetched_at", sa.Double, nullable=False),
        sa.Column("relevant", sa.Boolean, nullable=False),
        sa.Column("centre", sa.Boolean, nullable=False),
        sa.Column("rendered", sa.Boolean, nullable=False),
        sa.Column("listed", sa.Boolean, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("snippet", sa.Text, nullable=False),
        sa.Column("via", sa.Text),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("history", sa.JSON),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("links", sa.JSON, nullable=False),
    )
    op.create_index("pages_by_count", "pages", ["topic", "listed", "similarity_count"])
    op.create_index("pages_by_key", "pages", ["topic", "key"], unique=True)
    op.create_index("pages_by_score", "pages", ["topic", "listed", "score"])
    op.create_index("pages_by_site", "pages", ["topic", "site", "state"])
    op.create_table(
        "top_pages",
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("rank", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
    )
    op.create_table(
        "forms",
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("page", sa.Text, nullable=False),
        sa.Column("searchable", sa.Boolean, nullable=False),
        sa.Column("live", sa.Boolean, nullable=False),
        sa.Column("allowed", sa.Boolean),
        sa.Column("role", sa.Text),
        sa.Column("definition", sa.JSON, nullable=False),
        sa.Column("progress", sa.JSON),
        sa.Column("standing", sa.Double),
    )
    op.create_index("forms_by_site", "forms", ["topic", "site"])
    op.create_table(
        "documents",
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("file_type", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("via", sa.Text, nullable=False),
    )
    op.create_table(
        "queries",
        sa.Column("topic", sa.Integer, primary_key=True),
        sa.Column("form", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("listing", sa.JSON, nullable=False),
    )
    op.create_table(
        "records",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("topic", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("fetched_at", sa.Double, nullable=False),
        sa.Column("is_whole", sa.Boolean, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_index("records_by_form", "records", ["topic", "form"])
    op.create_index("records_by_key", "records", ["topic", "key"], unique=True)
    op.create_table(
        "searches", sa.Column("text", sa.Text, primary_key=True), sa.Column("at", sa.Double, nullable=False)
    )
    index_text = _index_on_sqlite if op.get_bind().dialect.name == "sqlite" else _index_on_postgresql
    index_text("pages")
    index_text("records")


def _index_on_sqlite(table: str) -> None:
    index = f"{table}_index"
    op.execute(
        f"CREATE VIRTUAL TABLE {index} USING fts5(title, text, content={table}, content_rowid=number,"
        " tokenize='porter unicode61 remove_diacritics 2')"
    )
    add = f"INSERT INTO {index}(rowid, title, text) VALUES (new.number, new.title, new.text);"
    drop = f"INSERT INTO {index}({index}, rowid, title, text) VALUES ('delete', old.number, old.title, old.text);"
    op.execute(f"CREATE TRIGGER {table}_added AFTER INSERT ON {table} BEGIN {add} END")
    op.execute(f"CREATE TRIGGER {table}_dropped AFTER DELETE ON {table} BEGIN {drop} END")
    op.execute(
        f"CREATE TRIGGER {table}_changed AFTER UPDATE OF title, text ON {table}"
        f" WHEN old.title != new.title OR old.text != new.text BEGIN {drop} {add} END"
    )


def _index_on_postgresql(table: str) -> None:
    # A tsvector holds 1 MB at most.
    words = "setweight(to_tsvector('english', title), 'A') || to_tsvector('english', left(text, 100000))"
    op.execute(f"ALTER TABLE {table} ADD words tsvector GENERATED ALWAYS AS ({words}) STORED")
    op.execute(f"CREATE INDEX {table}_index ON {table} USING gin (words)")
