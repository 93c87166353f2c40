"""Databases in the formats of earlier releases."""

import lzma
from contextlib import closing
from importlib.resources import files

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.versions import VERSION_TABLE


def create_format(connection, version):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("smartcrawler.store") / "migrations"))
    command.upgrade(config, version)


def load_sample(project, sample):
    """Gives the project a release's SQLite file, or on PostgreSQL the same rows in that release's format."""
    (file := project.folder / "crawl.db").write_bytes(lzma.decompress(sample.read_bytes()))
    if project.database_url.startswith("sqlite"):
        return
    old, new = Database(f"sqlite:///{file}"), Database(project.database_url)
    with closing(old), closing(new), old.engine.connect() as reading, new.engine.begin() as writing:
        create_format(writing, sample.name.partition(".")[0])
        (found := MetaData()).reflect(reading)
        (wanted := MetaData()).reflect(writing)
        for table in (each for each in wanted.sorted_tables if each.name != VERSION_TABLE):
            columns = [column for column in found.tables[table.name].c if column.name in table.c]
            if rows := [dict(row) for row in reading.execute(select(*columns)).mappings()]:
                writing.execute(table.insert(), rows)
            if rows and (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                writing.execute(select(func.setval(sequence, func.max(serial))))
