"""The SQLite connection: transactions, and rows as Python values or polars frames."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from meigara.errors import StoreError

# Declared column types that come back as Python values. JSON_TEXT has "TEXT" in its name so that
# SQLite never turns its content into a number.
sqlite3.register_converter("DATE", lambda raw: date.fromisoformat(raw.decode()))
sqlite3.register_converter("INSTANT", lambda raw: datetime.fromisoformat(raw.decode()))
sqlite3.register_converter("BOOLEAN", lambda raw: raw != b"0")
sqlite3.register_converter("JSON_TEXT", json.loads)

_POLARS_TYPES: dict[str, pl.DataType] = {
    "TEXT": pl.String(),
    "INTEGER": pl.Int64(),
    "REAL": pl.Float64(),
    "DATE": pl.Date(),
    "INSTANT": pl.Datetime("us", "UTC"),
    "BOOLEAN": pl.Boolean(),
    "JSON_TEXT": pl.String(),
}
_EPOCH = date(1970, 1, 1).toordinal()
_STORED_AS_IT_IS = {str, int, float, type(None)}
_JSON = json.JSONEncoder(ensure_ascii=False, default=str)
_BUSY_SECONDS = 30
# SQLite's result codes that speak of the surroundings, and not of the file's content.
_DISK_FAULTS = ("FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "NOMEM")
_BUSY_FAULTS = ("BUSY", "LOCKED", "PROTOCOL")


class DamagedDatabaseError(StoreError):
    """A database that is lost, damaged or not the workspace's own. Only a backup mends it."""

    def __init__(
        self, fault: str, remark: str = "", mend: str = "`meigara restore` a backup."
    ) -> None:
        super().__init__(f"{fault} {mend} {remark}".strip())
        self.fault, self.remark = fault, remark


class Database:
    """One connection, which threads may share. Statements take `:named` parameters."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        self.after_commit: set[Callable[[], object]] = set()  # each is called once
        self._turn = threading.RLock()
        with self._explained():
            self.connection = sqlite3.connect(
                f"{path.as_uri()}?mode={'rwc' if writable else 'rw'}",
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                detect_types=sqlite3.PARSE_DECLTYPES,
            )
        self.connection.row_factory = sqlite3.Row
        self.execute("PRAGMA foreign_keys = ON")
        self.execute("PRAGMA cache_size = -32000")  # kB: a replay's indexes outgrow the default
        self.execute(f"PRAGMA query_only = {not writable}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction, it becomes visible when that one does."""
        with self._turn:
            nested = self.connection.in_transaction
            self.execute("SAVEPOINT inner" if nested else "BEGIN IMMEDIATE")
            try:
                yield
                self.execute("RELEASE inner" if nested else "COMMIT")
            except BaseException:
                # After a full disk SQLite has already rolled back by itself.
                if self.connection.in_transaction:
                    for undo in ("ROLLBACK TO inner", "RELEASE inner") if nested else ("ROLLBACK",):
                        self.execute(undo)
                raise
            while self.after_commit and not nested:
                self.after_commit.pop()()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let every read in the block see the same commit, without holding up a writer."""
        self.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            self.execute("RELEASE snapshot")

    def execute(self, statement: str, /, **parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._turn, self._explained():
            return self.connection.execute(statement, _bind(parameters)).rowcount

    def execute_many(self, statement: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Run a statement with each row's parameters, all or nothing."""
        bound = [_bind(row) for row in rows]
        # One row is all or nothing by itself, and a savepoint would cost more than it does.
        is_lone = len(bound) == 1 and not self.after_commit
        if bound:
            with self._turn if is_lone else self.transaction(), self._explained():
                self.connection.executemany(statement, bound)

    def insert(
        self, table: str, rows: Iterable[Mapping[str, object]], verb: str = "INSERT"
    ) -> None:
        """Add rows that all have the same keys. `verb` may be `REPLACE` or `INSERT OR IGNORE`."""
        if rows := list(rows):
            columns, values = ", ".join(rows[0]), ", :".join(rows[0])
            self.execute_many(f"{verb} INTO {table} ({columns}) VALUES (:{values})", rows)

    def rows(self, query: str, /, **parameters: object) -> list[sqlite3.Row]:
        with self._turn, self._explained():
            return self.connection.execute(query, _bind(parameters)).fetchall()

    def value(self, query: str, /, **parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, **parameters)
        return rows[0][0] if rows else None

    def frame(
        self, table: str, clause: str = "", /, columns: Iterable[str] = (), **parameters: object
    ) -> pl.DataFrame:
        """Rows of a table or view, typed as declared. JSON columns stay text."""
        described = self.rows(f"PRAGMA table_info({table})")
        # Before 3.41 SQLite gives no type for a view's computed column, and ours are text.
        declared = {column["name"]: column["type"] or "TEXT" for column in described}
        kinds = {name: declared[name] for name in columns or declared}
        # A unary plus hides the declared type, so that polars converts whole columns at once.
        rows = self.rows(f"SELECT +{', +'.join(kinds)} FROM {table} {clause}", **parameters)
        values = zip(*rows, strict=True) if rows else [()] * len(kinds)
        return pl.DataFrame(list(map(_column, kinds, kinds.values(), values)))

    def require_sound(self) -> None:
        """Raise unless the file passes SQLite's check of its structure."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise DamagedDatabaseError(f"{self.path} is damaged.")

    def image(self) -> memoryview:
        """Every page. Reading the file itself would cost this process SQLite's locks on it."""
        with self._turn, self._explained():
            return memoryview(self.connection.serialize())

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            fault = f"The store {self.path} failed: {error}."
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if code.startswith(_DISK_FAULTS):
                mend = "Free some disk space or mend the folder's permissions, then try again."
                raise StoreError(f"{fault} {mend}") from error
            if code.startswith(_BUSY_FAULTS):
                raise StoreError(f"{fault} Close whatever else is writing to it.") from error
            raise DamagedDatabaseError(fault) from error


def _column(name: str, kind: str, values: tuple[Any, ...]) -> pl.Series:
    if kind == "DATE":
        days = {text: text and date.fromisoformat(text).toordinal() - _EPOCH for text in {*values}}
        return pl.Series(name, list(map(days.get, values)), pl.Int32).cast(pl.Date)
    if kind == "INSTANT" and values:
        return pl.Series(name, values, pl.String).str.to_datetime(
            "%+", time_unit="us", time_zone="UTC"
        )
    if kind == "BOOLEAN":
        return pl.Series(name, values, pl.Int8).cast(pl.Boolean)
    return pl.Series(name, values, _POLARS_TYPES[kind])


def _bind(parameters: Mapping[str, object]) -> dict[str, object]:
    return {
        name: value if type(value) in _STORED_AS_IT_IS else _stored(value)
        for name, value in parameters.items()
    }


def _stored(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return _JSON.encode(value)
    return value
