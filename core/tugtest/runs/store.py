"""The one SQLite file that holds runs, rows, imported sets and the reply cache."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlite_utils import Database

from tugtest.errors import StoreError
from tugtest.paths import home
from tugtest.runs.migrations import migrations

_BUSY_SECONDS = 60


class Store:
    """Safe to share between threads and processes. SQLite's failures come out as `StoreError`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / "tugtest.db"
        self._threads = threading.local()
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.lock("migrate"):
                self._migrate()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self._explained():
            return list(self._db.query(sql, parameters))

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction. It takes the write lock first, as only then does SQLite wait for other writers."""
        with self._explained():
            db = self._db
            db.execute("begin immediate")
            try:
                yield db
                db.commit()
            except BaseException:
                db.rollback()
                raise

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system lets go of when its holder dies."""
        return FileLock(self.path.parent / "locks" / f"{self.path.stem}-{name}.lock", thread_local=False)

    def close(self) -> None:
        if db := vars(self._threads).pop("db", None):
            db.close()

    @property
    def _db(self) -> Database:
        if not hasattr(self._threads, "db"):
            db = Database(sqlite3.connect(self.path, timeout=_BUSY_SECONDS), execute_plugins=False)
            # Deleted text is overwritten, since it may be a student's answer.
            for pragma in ("foreign_keys = on", "synchronous = normal", "secure_delete = on"):
                db.execute(f"pragma {pragma}")
            self._threads.db = db
        return self._threads.db

    def _migrate(self) -> None:
        db = self._db
        applied = {migration.name for migration in migrations.applied(db)}
        with Database(memory=True, execute_plugins=False) as empty:
            known = {migration.name for migration in migrations.pending(empty)}
        if applied - known:
            raise StoreError(
                f"{self.path} was written by a newer Tugtest, and has been left as it is. "
                "Upgrade Tugtest, or set TUGTEST_HOME to another folder."
            )
        if known - applied:
            db.enable_wal()
            migrations.apply(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}. {_advice(error)}") from error
        except OSError as error:
            raise StoreError(f"{self.path.parent}: {error.strerror}. {_ELSEWHERE}") from error


_ELSEWHERE = "Set TUGTEST_HOME to a folder that can be written to."


def _advice(error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return "The disk may be full. What was stored is safe: free some space and resume."
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return (
            "The store is damaged, and has been left as it is. Restore a copy, or move it away to start anew."
        )
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Another program is holding it. Close that program and try again."
    return _ELSEWHERE
