"""Alembic's entry point. The caller holds the connection, its lock and its transaction."""

from alembic import context

from smartcrawler.store.db.versions import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
