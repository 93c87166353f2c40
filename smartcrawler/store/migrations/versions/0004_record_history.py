"""Note when each record was first seen, changed and withdrawn, and which source and harvest gave it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("records", sa.Column("first_seen", sa.Double, nullable=False, server_default="0"))
    op.add_column("records", sa.Column("retired", sa.Boolean, nullable=False, server_default=sa.false()))
    for name in ("changed_at", "withdrawn_at"):
        op.add_column("records", sa.Column(name, sa.Double))
    for name in ("source", "own_key", "fingerprint"):
        op.add_column("records", sa.Column(name, sa.Text))
    op.add_column("records", sa.Column("harvest", sa.Integer))
    retired = "text = '' AND is_whole"
    op.execute(f"UPDATE records SET first_seen = fetched_at, source = form, harvest = 0, retired = ({retired})")
    op.add_column("queries", sa.Column("harvest", sa.Integer, nullable=False, server_default="0"))
