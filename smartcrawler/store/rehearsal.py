"""A scratch copy of the pages and records, on which a change can be tried and measured."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import StaticPool, func, select

from smartcrawler.errors import StoreError
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import pages, probes, records, snapshots


class _TemporaryTables(Database):
    """One PostgreSQL session, whose temporary tables stand in for the real ones."""

    def __init__(self, original: Database) -> None:
        # With nothing else on the search path, a lost session cannot fall back on the real tables.
        url = original.engine.url.update_query_dict({"options": "-c search_path=pg_temp"})
        super().__init__(url.render_as_string(hide_password=False), poolclass=StaticPool)
        with original.reading() as connection:
            home = connection.scalar(select(func.quote_ident(func.current_schema())))
        self._hidden_bytes = 0
        with self.reading() as connection:
            for table in (pages, records, snapshots, probes):
                real, columns = f"{home}.{table.name}", ", ".join(f'"{column.name}"' for column in table.c)
                connection.exec_driver_sql(f"CREATE TEMPORARY TABLE {table.name} (LIKE {real} INCLUDING ALL)")
                connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) SELECT {columns} FROM {real}")
                self._hidden_bytes += connection.execute(select(func.pg_total_relation_size(real))).scalar_one()
            connection.commit()

    def size(self) -> int:
        return super().size() - self._hidden_bytes


@contextmanager
def scratch_copy(database: Database) -> Iterator[Database]:
    if database.path is None:
        with closing(_TemporaryTables(database)) as copy:
            yield copy
        return
    try:
        folder = TemporaryDirectory(prefix=".retire-", dir=database.path.parent)
    except OSError as error:
        raise StoreError(f"cannot make a scratch copy beside {database.name}: {error.strerror}") from None
    with folder:
        file = Path(folder.name, "copy.db")
        with database.reading() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
        with closing(Database.open(f"sqlite:///{file}")) as opened:
            yield opened
