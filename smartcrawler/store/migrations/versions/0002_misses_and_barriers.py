"""Count how often a page was missing, and note the sites that ask for a person."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("pages", sa.Column("misses", sa.Integer, nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("barrier", sa.Text))
