"""Writes the statements from which a new SQLite database is made. Run it after adding a migration."""

from pathlib import Path

from sqlalchemy import create_engine

from smartcrawler.store.db import versions

_HEAD = "-- What the migrations make of an empty file. `python -m tests.store.new_sqlite` writes it.\n"
_OWN = (
    "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT GLOB '*_index_*' ORDER BY type = 'index', rowid"
)


def statements():
    with create_engine("sqlite://").begin() as connection:
        versions.migrate(connection)
        made = [*connection.exec_driver_sql(_OWN).scalars()]
    made.append(f"INSERT INTO {versions.VERSION_TABLE} VALUES ('{versions.known_versions()[-1]}')")
    return _HEAD + ";\n\n".join(" ".join(each.split()) for each in made) + "\n"


if __name__ == "__main__":
    Path(str(versions.NEW_SQLITE)).write_text(statements())
