"""Copying one database into another, of either kind."""

from sqlalchemy import func, insert, select

from smartcrawler.errors import StoreError
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database

_DERIVED = (schema.holdings, schema.copies)  # which follow from the records
_SERIALS = (schema.topics.c.id, schema.runs.c.id, schema.pages.c.number, schema.records.c.number)


def copy(source: Database, target: Database) -> dict[str, int]:
    """Copy all rows as of one moment, or none, and count them by table."""
    tables = {name: table for name, table in schema.metadata.tables.items() if table not in _DERIVED}
    counts = dict.fromkeys(tables, 0)
    with source.reading() as reading, target.writing() as writing:
        if writing.scalar(select(func.count()).select_from(schema.topics)):
            raise StoreError(f"the database {target.name} holds crawls already; copy into an empty one")
        reading.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ" if source.is_shared else "BEGIN")
        writing.execute(schema.searches.delete())
        for name, table in tables.items():
            for rows in reading.execute(select(table), execution_options={"yield_per": 200}).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in rows])
                counts[name] += len(rows)
        for column in _SERIALS if target.is_shared else ():
            sequence = func.pg_get_serial_sequence(column.table.name, column.name)
            writing.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
    return counts
