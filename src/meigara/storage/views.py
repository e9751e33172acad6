"""The views, and the user's own read-only queries over them."""

import threading
from collections.abc import Iterator

import duckdb
import polars as pl

from meigara.errors import InputError
from meigara.market.tables import SOURCE_TABLES
from meigara.storage.store import Store
from meigara.storage.tables import DAILY_TABLES

MAX_ROWS = 2_000_000
MAX_SECONDS = 120
_SQLITE_PREFIX = "public_"
_PARQUET_OPTIONS = "union_by_name = true, hive_partitioning = false"
_ENGINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "2GB",
}


def query(store: Store, text: str) -> pl.DataFrame:
    """Run one SELECT over the views. It can write nothing, and read no file but the store's own."""
    with duckdb.connect(config=_ENGINE) as engine:
        try:
            statements = engine.extract_statements(text)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise InputError("Only one SELECT can be run at a time: `sql` never writes.")
            _show_sqlite_views(engine, store, text)
            paths = list(_show_parquet_views(engine, store, text))
            engine.execute("SET TimeZone = 'UTC'")
            engine.execute("SET allowed_paths = ?", [paths])
            engine.execute("SET enable_external_access = false")
            engine.execute("SET lock_configuration = true")
            return _fetch(engine, text)
        except duckdb.PermissionException:
            raise InputError(
                "`sql` reads the store's views only. `show tables` lists them."
            ) from None
        except duckdb.Error as error:
            cause = " ".join(str(error).split("\n\n")[0].split())
            raise InputError(f"{cause} (`show tables` lists the views.)") from None


def _fetch(engine: duckdb.DuckDBPyConnection, text: str) -> pl.DataFrame:
    timer = threading.Timer(MAX_SECONDS, engine.interrupt)
    timer.start()
    try:
        rows: pl.DataFrame = _intervals_as_text(engine.sql(text).limit(MAX_ROWS + 1)).pl()
    except duckdb.InterruptException:
        raise InputError(f"The query ran for over {MAX_SECONDS} seconds. Narrow it.") from None
    finally:
        timer.cancel()
    if rows.height > MAX_ROWS:
        raise InputError(f"The query gives over {MAX_ROWS:,} rows. Add a WHERE or a LIMIT.")
    return rows


def _intervals_as_text(result: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """polars has no type for an interval with months. Names may repeat; places do not."""
    columns = (
        duckdb.SQLExpression(f"#{place}" + "::VARCHAR" * ("INTERVAL" in str(kind))).alias(name)
        for place, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    )
    return result.select(*columns)


def _may_read(text: str, view: str) -> bool:
    """Views that a query cannot reach are left empty, since filling one takes years of rows."""
    # `query` and `query_table` can put a name together from pieces.
    return view in text.lower() or "query" in text.lower()


def _show_sqlite_views(engine: duckdb.DuckDBPyConnection, store: Store, text: str) -> None:
    for (name,) in store.database.rows("SELECT name FROM sqlite_master WHERE type = 'view'"):
        if name.startswith(_SQLITE_PREFIX):
            view = name.removeprefix(_SQLITE_PREFIX)
            rows = store.database.frame(name, "" if _may_read(text, view) else "LIMIT 0")
            _show(engine, view, rows)


def _show_parquet_views(
    engine: duckdb.DuckDBPyConnection, store: Store, text: str
) -> Iterator[str]:
    """Make a view of each Parquet table, and yield the files that they read."""
    market = {"market": pl.String()}
    schemas = {table.name: table.schema for table in DAILY_TABLES}
    schemas |= {name: table.schema for name, table in SOURCE_TABLES.items()}
    for name, schema in schemas.items():
        # The empty frame gives the view its columns even while there is no file.
        _show(engine, name, pl.DataFrame(schema=market | schema), "blank")
        parts = [f"FROM blank.{name}"]
        for shelf in store.files.shelves(name) if _may_read(text, name) else ():
            paths = [store.files.locate(file).as_posix() for file in store.files.listed(shelf)]
            yield from paths
            files = ", ".join(map(_literal, paths))
            named = f"{_literal(shelf.market)} AS market, " if name in SOURCE_TABLES else ""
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
