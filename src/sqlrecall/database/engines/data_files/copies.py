"""Loaded tables, kept in the cache so that the next process need not read their files again."""

import time
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import duckdb

from sqlrecall.database.cache import cache_path, digest, replacing
from sqlrecall.database.engines.duckdb import literal, new_instance
from sqlrecall.database.notices import Notice

_NOTICES = '"our notices"'  # no file's table has a space in its name
_READER = 3  # raise it whenever the same file would be read differently
_LIFE_SECONDS = 30 * 86_400


class TypedCopy:
    def __init__(self, cache_dir: Path, identity: str) -> None:
        self._stem = cache_path(cache_dir, "tables", identity)

    def read(self, version: str) -> tuple[Any, list[Notice]] | None:
        """A new instance with the tables of this version of the files, and their notices."""
        if (path := self._path(version)).is_file():
            instance = new_instance()
            with suppress(duckdb.Error):
                instance.execute(f"ATTACH {literal(path)} AS saved (TYPE duckdb, READ_ONLY)")
                instance.execute("COPY FROM DATABASE saved TO memory; DETACH saved")
                rows = instance.execute(f"FROM {_NOTICES}").fetchall()
                instance.execute(f"DROP TABLE {_NOTICES}")
                return instance, [Notice(*row) for row in rows]
        return None

    def write(self, instance: Any, notices: list[Notice], version: str) -> None:
        with suppress(OSError, duckdb.Error), replacing(self._path(version)) as draft:
            try:
                instance.execute(f"ATTACH {literal(draft)} AS saved")
                instance.execute("COPY FROM DATABASE memory TO saved")
                instance.execute(f"CREATE TABLE saved.{_NOTICES} (t TEXT, c TEXT, s TEXT, w BOOL)")
                for notice in map(astuple, notices):
                    instance.execute(f"INSERT INTO saved.{_NOTICES} VALUES (?, ?, ?, ?)", notice)
                instance.execute("CHECKPOINT saved")
            finally:
                instance.execute("DETACH DATABASE IF EXISTS saved")

    def remove(self) -> None:
        """Old copies of other files go too, since those files may be long gone."""
        with suppress(OSError):
            for path in self._stem.parent.glob("tables-*.duckdb"):
                is_old = path.stat().st_mtime < time.time() - _LIFE_SECONDS
                if is_old or path.name.startswith(self._stem.name):
                    path.unlink()

    def _path(self, version: str) -> Path:
        return Path(f"{self._stem}-{digest(f'{_READER} {version}')}.duckdb")
