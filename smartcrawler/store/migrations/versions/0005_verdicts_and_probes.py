"""Keep a topic's description, the user's verdicts on sites, and what probes have shown of forms."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("topics", sa.Column("description", sa.JSON))
    for name, kind in (("verdict", sa.Text), ("note", sa.Text), ("reasons", sa.JSON), ("sample", sa.JSON)):
        op.add_column("sites", sa.Column(name, kind))
    op.add_column("sites", sa.Column("first_seen", sa.Double))
    of_site = "pages.topic = sites.topic AND pages.site = sites.site"
    op.execute(f"UPDATE sites SET first_seen = (SELECT min(fetched_at) FROM pages WHERE {of_site})")
    begun = "SELECT started_at FROM runs WHERE runs.id = sites.journal"
    op.execute(f"UPDATE sites SET first_seen = ({begun}) WHERE first_seen IS NULL")
    op.add_column("forms", sa.Column("evidence", sa.Text))
    op.add_column("forms", sa.Column("is_proven", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("forms", sa.Column("size", sa.BigInteger))
    op.create_table(
        "probes",
        sa.Column("topic", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("form", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("content_type", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("fetched_at", sa.Double, nullable=False),
    )
