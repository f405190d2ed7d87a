"""Storage of examples and notes, in one SQLite file or a PostgreSQL database."""

from sqlrecall.library.library import Changes, Library, Transaction, open_library

__all__ = ["Changes", "Library", "Transaction", "open_library"]
