"""Keep who made a search, when a site was vetted, and the pace that jobs share."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    # Any visitor may have made the searches that are stored, so none of them counts as the owner's.
    op.add_column("searches", sa.Column("is_owners", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sites", sa.Column("vetted_at", sa.Double))
    op.create_table(
        "paces",
        sa.Column("slot", sa.Text, primary_key=True),
        sa.Column("next_at", sa.Double, nullable=False),
    )
    # Records are now kept whole. Without its fingerprint, one that only gains values is not taken for changed.
    op.execute("UPDATE records SET fingerprint = NULL WHERE fingerprint IS NOT NULL")
