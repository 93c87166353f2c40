"""The database's format version, and its migrations."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, inspect

from smartcrawler.errors import StoreError

VERSION_TABLE = "smartcrawler_version"

_MIGRATIONS = files("smartcrawler.store") / "migrations"
NEW_SQLITE = _MIGRATIONS / "new_sqlite.sql"


def known_versions() -> list[str]:
    """Return the revisions, oldest first. A migration's file is named after its revision."""
    names = (entry.name for entry in (_MIGRATIONS / "versions").iterdir())
    return sorted(name.partition("_")[0] for name in names if name.endswith(".py"))


def is_current(connection: Connection, name: str) -> bool:
    """Whether the database has the latest format. Raises StoreError if a newer release has written it."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    version = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if version not in (None, *known_versions()):
        raise StoreError(f"the database {name} was written by a newer SmartCrawler; upgrade to open it")
    return version == known_versions()[-1]


def upgrade(connection: Connection) -> None:
    """Bring a database to the latest format. A new SQLite file gets at once what the migrations would make of it."""
    if connection.dialect.name == "sqlite" and not inspect(connection).get_table_names():
        for statement in NEW_SQLITE.read_text("utf-8").split(";\n\n"):
            connection.exec_driver_sql(statement)
    else:
        migrate(connection)


def migrate(connection: Connection) -> None:
    # Most runs need no migration, and Alembic is slow to import.
    from alembic import command
    from alembic.config import Config

    # Alembic needs real files, and under Scrapyd the package stays zipped.
    with TemporaryDirectory() as folder:
        _copy(_MIGRATIONS, Path(folder))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, "head")


def _copy(source: Traversable, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        if entry.name.endswith(".py"):
            (target / entry.name).write_bytes(entry.read_bytes())
        elif entry.name == "versions":
            _copy(entry, target / entry.name)
