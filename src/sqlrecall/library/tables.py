"""The library's tables in the current format. A change here needs a migration and a new FORMAT."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
)

FORMAT = 1
MAX_ID = 2**63 - 1  # the drivers refuse a larger number

metadata = MetaData()


class _Moment(TypeDecorator[datetime]):
    """Stored in UTC without a zone, since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> datetime:
        return value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: Any, dialect: Any) -> datetime:
        return value.replace(tzinfo=UTC)


def _numbered(name: str, *parts: Any) -> Table:
    """A table whose ids are never given out twice, even after a removal."""
    id_type = BigInteger().with_variant(Integer, "sqlite")
    return Table(
        name, metadata, Column("id", id_type, primary_key=True), *parts, sqlite_autoincrement=True
    )


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


# Alembic's version table.
version = Table("sqlrecall_format", metadata, Column("version_num", String(32), primary_key=True))

revisions = Table(
    "sqlrecall_revisions",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

examples = _numbered(
    "sqlrecall_examples",
    *_texts("question", "sql", "database", "dialect", "source"),
    Column("flag", Text),
    Column("author", Text),
    Column("outline", Text, nullable=False),  # JSON
    Column("question_key", BigInteger, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False, index=True),
    Index("sqlrecall_examples_of_database", "database", "revision"),
)

# So that other processes can follow removals without reading every example again.
removals = Table(
    "sqlrecall_removals",
    metadata,
    Column("example_id", BigInteger, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False, index=True),
)

notes = _numbered("sqlrecall_notes", *_texts("kind", "subject", "text", "database", "source"))

tokens = Table(
    "sqlrecall_tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", _Moment, nullable=False),
)

audit = _numbered(
    "sqlrecall_audit",
    *_texts("person", "database", "action", "outcome"),
    Column("question", Text),
    Column("sql", Text),
    Column("at", _Moment, nullable=False),
    Index("sqlrecall_audit_of_person", "person", "database", "id"),
)
