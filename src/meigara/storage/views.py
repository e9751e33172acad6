"""The views, and the user's own read-only queries over them."""

import glob
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import IO

import duckdb
import polars as pl
import pyarrow as pa

from meigara.errors import InputError, StoreError
from meigara.market.tables import SOURCE_TABLES, DailyTable
from meigara.storage.store import Store

MAX_ROWS = 2_000_000
MAX_GIGABYTES = 4
MAX_SECONDS = 120
_PART_ROWS = 2048
_SQLITE_PREFIX = "public_"
_PARQUET_OPTIONS = "union_by_name = true, hive_partitioning = false"
_LISTS_VIEWS = re.compile(
    r"^\W*desc|\b(show|describe|information_schema|duckdb_|pg_|sqlite_|pragma)", re.I
)
_ENGINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # Half of the 2 GB that `sql` may take: the engine does not count all that it uses.
    "memory_limit": "1GB",
    "max_temp_directory_size": f"{MAX_GIGABYTES}GB",
}


class _UnknownNameError(Exception):
    """A query that names no view of ours, or no function of the engine's."""


def query(store: Store, tables: Sequence[DailyTable], text: str) -> pl.DataFrame:
    """All the rows of `selecting` at once."""
    with selecting(store, tables, text) as parts:
        return pl.concat(parts, rechunk=True)


@contextmanager
def selecting(
    store: Store, tables: Sequence[DailyTable], text: str
) -> Iterator[Iterator[pl.DataFrame]]:
    """Run one SELECT over the views. It can change nothing, and read no file but the store's own.

    `tables` are the daily tables to show, beside the market's data and SQLite's views.

    The query has ended, within its limits, before the caller gets any row. The rows wait in a
    temporary file, and come a few at a time. Without any, one empty part gives the columns.
    """
    with TemporaryDirectory(prefix="meigara-sql-") as folder, TemporaryFile() as spool:
        try:
            _run(store, tables, text, folder, spool, bool(_LISTS_VIEWS.search(text)))
        except _UnknownNameError:  # with every view there, the message suggests the one meant
            _run(store, tables, text, folder, spool, makes_all=True)
        spool.seek(0)
        parts = pa.ipc.open_stream(spool)
        first = next(parts, parts.schema.empty_table())
        yield map(pl.DataFrame, chain([first], parts))


def _run(
    store: Store,
    tables: Sequence[DailyTable],
    text: str,
    folder: str,
    spool: IO[bytes],
    makes_all: bool,
) -> None:
    """Making every view takes longer than most queries do, so those not named may be left out."""
    with duckdb.connect(config=_ENGINE | {"temp_directory": folder}) as engine:
        try:
            statements = engine.extract_statements(text)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise InputError("Only one SELECT can be run at a time: `sql` never writes.")
            _show_sqlite_views(engine, store, text, makes_all)
            paths = list(_show_parquet_views(engine, store, tables, text, makes_all))
            engine.execute("SET TimeZone = 'UTC'")
            engine.execute("SET allowed_paths = ?", [paths])
            engine.execute("SET enable_external_access = false")
            engine.execute("SET lock_configuration = true")
            _fetch(engine, text, spool)
        except duckdb.PermissionException:
            raise InputError(
                "`sql` reads the store's views only. `show tables` lists them."
            ) from None
        except duckdb.Error as error:
            if isinstance(error, duckdb.CatalogException) and not makes_all:
                raise _UnknownNameError from None
            if str(error).startswith("Out of Memory"):
                raise InputError("The query needs too much memory. Narrow it.") from None
            cause = " ".join(str(error).split("\n\n")[0].split())
            raise InputError(f"{cause} (`show tables` lists the views.)") from None


def _fetch(engine: duckdb.DuckDBPyConnection, text: str, spool: IO[bytes]) -> None:
    timer, started, height = threading.Timer(MAX_SECONDS, engine.interrupt), time.monotonic(), 0
    timer.start()
    try:
        parts = _intervals_as_text(engine.sql(text)).to_arrow_reader(_PART_ROWS)
        with pa.ipc.new_stream(spool, parts.schema) as writer:
            for part in parts:
                writer.write_batch(part)
                height += part.num_rows
                if height > MAX_ROWS or spool.tell() > MAX_GIGABYTES * 1e9:
                    raise InputError(
                        f"The query gives over {MAX_ROWS:,} rows or {MAX_GIGABYTES} GB. "
                        "Add a WHERE or a LIMIT."
                    )
    except (duckdb.InterruptException, OSError) as error:
        # Once rows flow, the engine's errors come through Arrow, as an OSError with no number.
        if isinstance(error, OSError) and error.errno:
            raise StoreError(
                f"The rows could not be kept in {gettempdir()}: {error.strerror}. "
                "Make room there, or narrow the query."
            ) from None
        if time.monotonic() - started < MAX_SECONDS:
            raise duckdb.Error(str(error)) from None
        raise InputError(f"The query ran for over {MAX_SECONDS} seconds. Narrow it.") from None
    finally:
        timer.cancel()


def _intervals_as_text(result: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """polars has no type for an interval with months. Names may repeat; places do not."""
    columns = (
        duckdb.SQLExpression(f"#{place}" + "::VARCHAR" * ("INTERVAL" in str(kind))).alias(name)
        for place, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    )
    return result.select(*columns).select("*")  # which numbers the names that repeat


def _may_read(text: str, view: str) -> bool:
    """Views that a query cannot reach are left empty, since filling one takes years of rows."""
    # `query` and `query_table` can put a name together from pieces.
    return view in text.lower() or "query" in text.lower()


def _show_sqlite_views(
    engine: duckdb.DuckDBPyConnection, store: Store, text: str, makes_all: bool
) -> None:
    for (name,) in store.database.rows("SELECT name FROM sqlite_master WHERE type = 'view'"):
        view = name.removeprefix(_SQLITE_PREFIX)
        if view != name and (makes_all or _may_read(text, view)):
            rows = store.database.frame(name, "" if _may_read(text, view) else "LIMIT 0")
            _show(engine, view, rows)


def _show_parquet_views(
    engine: duckdb.DuckDBPyConnection,
    store: Store,
    tables: Sequence[DailyTable],
    text: str,
    makes_all: bool,
) -> Iterator[str]:
    """Make a view of each Parquet table, and yield the files that they read."""
    market = {"market": pl.String()}
    schemas = {table.name: table.schema for table in tables}
    schemas |= {name: table.schema for name, table in SOURCE_TABLES.items()}
    for name, schema in schemas.items():
        if not (makes_all or _may_read(text, name)):
            continue
        # The empty frame gives the view its columns even while there is no file.
        _show(engine, name, pl.DataFrame(schema=market | schema), "blank")
        parts = [f"FROM blank.{name}"]
        for partition in store.files.partitions(name) if _may_read(text, name) else ():
            paths = [store.files.locate(file).as_posix() for file in store.files.listed(partition)]
            # DuckDB takes every path for a pattern, and needs leave for both forms.
            patterns = list(map(glob.escape, paths))
            yield from {*paths, *patterns}
            files = ", ".join(map(_literal, patterns))
            named = f"{_literal(partition.market)} AS market, " if name in SOURCE_TABLES else ""
            parts.append(f"SELECT {named}* FROM read_parquet([{files}], {_PARQUET_OPTIONS})")
        rows = " UNION ALL BY NAME ".join(parts)
        if "date" not in schema:
            rows = f"SELECT *, {SOURCE_TABLES[name].dated_by or 'valid_from'} AS date FROM ({rows})"
        engine.execute(f"CREATE VIEW {name} AS {rows}")


def _show(
    engine: duckdb.DuckDBPyConnection, name: str, rows: pl.DataFrame, schema: str = "main"
) -> None:
    engine.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
    engine.from_arrow(rows.to_arrow()).create(f"{schema}.{name}")


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
