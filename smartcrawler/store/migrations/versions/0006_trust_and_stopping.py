"""Keep the sites that the user has named, let a run be asked to stop, and read records in order without sorting."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("is_stopping", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("records_in_order", "records", ["topic", "number"])
    op.create_table(
        "trusted_sites",
        sa.Column("topic", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("site", sa.Text, primary_key=True),
    )
    op.execute("INSERT INTO trusted_sites SELECT topic, site FROM sites WHERE found_by = 'seed'")
