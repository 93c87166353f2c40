"""Keep how each run was called, and have PostgreSQL split and stem words as SQLite does."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ASCII_MARKS = r"!-/:-@\[-`{-~"
_OTHER_MARKS = r"\u0080-\u00a9\u00ab-\u00b1\u00b6-\u00b8\u00bb\u00bf\u00d7\u00f7\u2000-\u206f\u3000-\u3004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("call", sa.JSON))
    if op.get_bind().dialect.name == "postgresql":
        _define_words()
        _index("pages")
        _index("records")


def _define_words() -> None:
    """The usual parser takes 'heron/egret' for a file's name, keeps accents, and drops words such as 'who'."""
    connection = op.get_bind()
    is_unicode = connection.exec_driver_sql("SHOW server_encoding").scalar() == "UTF8"
    can_unaccent = is_unicode and (connection.dialect.server_version_info or ()) >= (13,)
    text = r"regexp_replace(normalize($1, NFD), '[\u0300-\u036f]', '', 'g')" if can_unaccent else "$1"
    body = f"SELECT regexp_replace({text}, '[{_ASCII_MARKS}{_OTHER_MARKS if is_unicode else ''}]', ' ', 'g')"
    for statement in (
        f"CREATE FUNCTION plain_words(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $body${body}$body$",
        "CREATE TEXT SEARCH DICTIONARY porter_stem (TEMPLATE = snowball, LANGUAGE = porter)",
        "CREATE TEXT SEARCH CONFIGURATION porter (COPY = pg_catalog.english)",
        "ALTER TEXT SEARCH CONFIGURATION porter ALTER MAPPING REPLACE english_stem WITH porter_stem",
    ):
        connection.exec_driver_sql(statement)


def _index(table: str) -> None:
    # A tsvector holds 1 MB at most.
    texts = {"title_words": "left(title, 10000)", "words": "left(title, 10000) || ' ' || left(text, 100000)"}
    added = (
        f"ADD {column} tsvector GENERATED ALWAYS AS (to_tsvector('porter', plain_words({text}))) STORED"
        for column, text in texts.items()
    )
    op.execute(f"ALTER TABLE {table} DROP words, {', '.join(added)}")
    op.execute(f"CREATE INDEX {table}_index ON {table} USING gin (words)")
    op.execute(f"CREATE INDEX {table}_title_index ON {table} USING gin (title_words)")
