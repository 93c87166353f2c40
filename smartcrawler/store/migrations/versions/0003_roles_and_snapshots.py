"""Give each run a role, keep snapshots of frontiers, and note the records that have not passed the pipelines."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("role", sa.Text, nullable=False, server_default="explore"))
    op.execute("UPDATE runs SET role = 'locate' WHERE spider = 'site_locator'")
    op.execute("UPDATE runs SET role = spider WHERE spider IN ('surface', 'refresh')")
    op.add_column("records", sa.Column("is_processed", sa.Boolean, nullable=False, server_default=sa.true()))
    op.create_table(
        "snapshots",
        sa.Column("chain", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("topic", sa.Integer, nullable=False),
        sa.Column("signature", sa.Text, nullable=False),
        sa.Column("state", sa.LargeBinary, nullable=False),
    )
