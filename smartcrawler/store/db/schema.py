"""The tables as they are today. Changing one takes a migration."""

import hashlib
from collections.abc import Callable
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    exists,
    false,
    true,
)

metadata = MetaData()

_Serial = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)


class _Fields(TypeDecorator[Any]):
    """The JSON of a record, of which there is so much that it takes a quicker library."""

    impl, cache_ok = JSON, True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        return encoded

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], Any] | None:
        return msgspec.json.decode if dialect.name == "sqlite" else None  # PostgreSQL's driver decodes it


def encoded(fields: Any) -> str:
    return msgspec.json.encode(fields).decode()


def digest(key: str) -> str:
    """Return the short form in which a URL's key is stored, since PostgreSQL cannot index long text."""
    return hashlib.blake2b(key.encode(), digest_size=12).hexdigest()


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _key(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True, autoincrement=False) for name, kind in kinds.items()]


topics = Table(
    "topics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    *_required(Text, "keyword"),
    *_optional(_Json, "learned", "description", "terms"),
)

# A chain is a run with those that resumed it. A journal is the events of the runs that share a frontier.
# Both are named by their first run.
runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    *_required(Integer, "topic", "chain", "journal", "pid"),
    *_required(BigInteger, "max_requests", "budget", "requests"),
    *_optional(BigInteger, "pool"),
    *_required(Text, "spider", "host", "detail"),
    *_optional(Text, "outcome", "job"),
    *_required(_Json, "arguments"),
    *_required(Double, "started_at", "seen_at"),
    Column("role", Text, nullable=False, server_default="explore"),
    Column("is_stopping", Boolean, nullable=False, server_default=false()),
    *_optional(_Json, "call"),
)

# The journals' events.
steps = Table(
    "steps", metadata, *_key(run=Integer, number=Integer), *_required(Double, "at"), *_required(_Json, "step")
)

# A chain's frontier as of some event. It only saves time, and may be deleted.
snapshots = Table(
    "snapshots",
    metadata,
    *_key(chain=Integer),
    *_required(Integer, "topic"),
    *_required(Text, "signature"),
    *_required(LargeBinary, "state"),
)

# The rows that make up a chain's feed. Its records are listed by their numbers, which come in order, unlike keys.
members = Table("members", metadata, *_key(chain=Integer, kind=Text, key=Text))
feed_records = Table("feed_records", metadata, *_key(record=BigInteger, chain=Integer), sqlite_with_rowid=False)

robots = Table(
    "robots",
    metadata,
    *_key(journal=Integer, origin=Text),
    *_required(Text, "site", "rules"),
    *_required(Double, "fetched_at"),
)

# The harvest curve: how many requests a run had made when it found each deep site.
harvests = Table("harvests", metadata, *_key(run=Integer, site=Text), *_required(BigInteger, "requests"))

# A site's 'score' and 'relevant' are the judge's, and the user's 'verdict' outweighs them.
# Its 'sample' is what it was judged by, so that the verdict can teach later crawls.
sites = Table(
    "sites",
    metadata,
    *_key(topic=Integer, site=Text),
    *_required(Text, "url", "title", "found_by", "status", "detail"),
    *_optional(Text, "via", "stop_rule", "barrier"),
    *_required(Double, "score"),
    *_required(Boolean, "relevant"),
    *_required(Integer, "visits", "journal"),
    *_optional(Text, "verdict", "note"),
    *_optional(_Json, "reasons", "sample"),
    *_optional(Double, "first_seen", "vetted_at"),
    Column("general", Boolean, nullable=False, server_default=false()),
)

# The sites that the user has named, which may have private addresses. A server's client adds none.
trusted_sites = Table("trusted_sites", metadata, *_key(topic=Integer, site=Text))

# 'state' is live, dead or retired. 'listed' pages may appear in the top ten and in searches.
# 'misses' counts the refreshes in a row that did not find the page.
pages = Table(
    "pages",
    metadata,
    Column("number", _Serial, primary_key=True),
    *_required(Integer, "topic", "similarity_count", "depth", "links_total", "links_distinct"),
    *_required(Text, "key", "site", "state", "fingerprint"),
    *_required(Double, "score", "fetched_at"),
    *_required(Boolean, "relevant", "centre", "rendered", "listed"),
    *_required(Text, "url", "title", "snippet"),
    *_optional(Text, "via", "etag", "last_modified"),
    *_optional(_Json, "history"),
    *_required(Text, "text"),
    *_required(_Json, "links"),
    Column("misses", Integer, nullable=False, server_default="0"),
    Index("pages_by_key", "topic", "key", unique=True),
    Index("pages_by_site", "topic", "site", "state"),
    Index("pages_by_score", "topic", "listed", "score"),
    Index("pages_by_count", "topic", "listed", "similarity_count"),
)

top_pages = Table("top_pages", metadata, *_key(topic=Integer, rank=Integer), *_required(Text, "key"))

# role: overrides the role in the definition. evidence: why the form has that role.
# is_proven: whether a probe gave the evidence, and not the form's site. size: the results in the probe's longest list.
forms = Table(
    "forms",
    metadata,
    *_key(topic=Integer, key=Text),
    *_required(Text, "site", "page"),
    *_required(Boolean, "searchable", "live"),
    *_optional(Boolean, "allowed"),
    *_optional(Text, "role"),
    *_required(_Json, "definition"),
    *_optional(_Json, "progress"),
    *_optional(Double, "standing"),
    *_optional(Text, "evidence"),
    Column("is_proven", Boolean, nullable=False, server_default=false()),
    *_optional(BigInteger, "size", "matches"),
    Index("forms_by_site", "topic", "site"),
)

# The replies to trial queries, by their requests. They only save requests, and may be deleted.
probes = Table(
    "probes",
    metadata,
    *_key(topic=Integer, form=Text, key=Text),
    *_required(Text, "query", "url", "content_type"),
    *_required(LargeBinary, "body"),
    *_required(Double, "fetched_at"),
)

documents = Table(
    "documents", metadata, *_key(topic=Integer, key=Text), *_required(Text, "url", "site", "file_type", "title", "via")
)

# The sources' checkpoints. A form has one for each query, with the request for its next page.
# A 'harvest' is named by the run that began it, and is 0 for those from before there were such names.
queries = Table(
    "queries",
    metadata,
    *_key(topic=Integer, form=Text, key=Text),
    *_required(_Json, "listing"),
    Column("harvest", Integer, nullable=False, server_default="0"),
)

# is_whole: whether the record's own page has nothing to add. is_processed: whether the pipelines have stored it.
# form: the lead of its database. source: the form that returned it. own_key: its id there, if that differs from key.
# common: its common fields and files, as they follow from its data.
records = Table(
    "records",
    metadata,
    Column("number", _Serial, primary_key=True),
    *_required(Integer, "topic"),
    *_required(Text, "key", "form", "site"),
    *_required(Double, "score", "fetched_at"),
    *_required(Boolean, "is_whole"),
    *_required(Text, "url", "query", "title", "text"),
    *_required(_Fields, "data"),
    Column("is_processed", Boolean, nullable=False, server_default=true()),
    Column("first_seen", Double, nullable=False, server_default="0"),
    Column("retired", Boolean, nullable=False, server_default=false()),
    *_optional(Double, "changed_at", "withdrawn_at"),
    *_optional(Text, "source", "own_key", "fingerprint"),
    *_optional(Integer, "harvest"),
    Column("common", _Fields, nullable=False, server_default="{}"),
    Index("records_by_key", "topic", "key", unique=True),
    Index("records_by_form", "topic", "form", "number"),
    Index("records_in_order", "topic", "number"),
)

# The counts and dates of each database's records, which triggers keep up. 'revision' rises with each change to them.
holdings = Table(
    "holdings",
    metadata,
    *_key(topic=Integer, form=Text),
    *_required(Text, "site"),
    *_required(BigInteger, "records", "live", "retired", "revision"),
    *_optional(Double, "first_seen", "changed_at", "harvested_at"),
)

# The numbers of the records of each thing that has several, as of a mark for the holdings. The rows may be deleted.
copies = Table("copies", metadata, *_key(topic=Integer), *_required(Text, "mark"), *_required(_Json, "things"))

# How each source writes its columns. is_applied: whether all of its records' common fields were read in that way.
# declared: the columns that its platform or its recipe names for them. Null if only an earlier release has read it.
conventions = Table(
    "conventions",
    metadata,
    *_key(topic=Integer, source=Text),
    *_required(Text, "site"),
    *_required(_Json, "votes"),
    *_optional(_Json, "declared"),
    *_required(Boolean, "is_applied"),
)

# The records' files that have been saved, by the digests of their URLs. The site is that of the record.
downloads = Table(
    "downloads",
    metadata,
    *_key(topic=Integer, key=Text),
    *_required(Text, "site", "path", "checksum"),
    *_required(BigInteger, "size"),
)

# is_owners: whether the owner made the search. Only such a search may be sent to a site.
searches = Table(
    "searches",
    metadata,
    *_key(text=Text),
    *_required(Double, "at"),
    Column("is_owners", Boolean, nullable=False, server_default=false()),
)

# When each domain may get its next request, from whichever job. The rows may be deleted.
paces = Table("paces", metadata, *_key(slot=Text), *_required(Double, "next_at"))


def is_not_rejected(table: Table) -> ColumnElement[bool]:
    """Whether a row belongs to a site that the user has not rejected for its topic."""
    vetted = sites.alias()
    return ~exists().where(
        vetted.c.topic == table.c.topic, vetted.c.site == table.c.site, vetted.c.verdict == "rejected"
    )


def key_columns(table: Table) -> list[str]:
    """Return the names of the columns that tell one row from another."""
    return ["topic", "key"] if table is pages else [column.name for column in table.primary_key]
