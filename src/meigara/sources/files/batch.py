"""Reading all the files of one import, and joining their rows into one frame a table."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from meigara.errors import InputError
from meigara.market.filling import FLAGS, flagged
from meigara.market.tables import STATEMENTS, SourceTable
from meigara.sources.files.checks import check_dated
from meigara.sources.files.findings import FilesRead, Options, Part, some_of
from meigara.sources.files.headers import known_columns, table_of
from meigara.sources.files.indexes import read_indexes
from meigara.sources.files.layouts import read_table
from meigara.sources.files.opening import SUFFIXES, NotATableError, UserFile
from meigara.sources.files.services import ServiceFiles, jquants_columns
from meigara.sources.files.sheets import ROW, read_sheets, shown

_PART = "part"


def read_files(
    files: Sequence[UserFile], options: Options, findings: FilesRead, advance: Callable[[int], None]
) -> None:
    """Read every file. One that only lay in a folder and holds no table is skipped."""
    services = ServiceFiles(options, findings)
    for file in files:
        try:
            if not file.is_named and file.suffix not in SUFFIXES:
                findings.note("other_files", [shown(file.path.name)])
            elif file.suffix == ".json":
                services.read_json(file)
            else:
                _read_grid(file, services, options, findings)
        except MemoryError:
            raise InputError(
                f"There is not enough memory to read {file.path}. Import it in parts."
            ) from None
        except NotATableError as error:
            if file.is_named:
                raise
            findings.unknown_files.append(error.said(findings.words))
        advance(1)
    services.finish()
    _check_code_option(options, findings)


def _read_grid(
    file: UserFile, services: ServiceFiles, options: Options, findings: FilesRead
) -> None:
    errors = []
    sheets = read_sheets(file, _header_rating, partial(_check_header, file))
    for sheet in sheets:
        try:
            if not (services.read_sheet(sheet) or read_indexes(file, sheet, options, findings)):
                read_table(file, sheet, options, findings)
        except NotATableError as no_table:
            errors.append(no_table)
    if len(errors) == len(sheets):
        error = errors[0] if sheets else NotATableError("no_cells", label=file.path)
        # A file that is named for a table is never passed over, even in a folder.
        raise InputError(str(error)) if table_of((), file.path.name) else error
    findings.unknown_files += (error.said(findings.words) for error in errors)


def _header_rating(cells: Sequence[str]) -> int:
    return max(len(known_columns(cells)), len(jquants_columns(cells)))


def _check_header(file: UserFile, label: str, headers: Sequence[str]) -> None:
    if not jquants_columns(headers):
        check_dated(file, label, headers)


def _check_code_option(options: Options, findings: FilesRead) -> None:
    subjects = (part.rows[part.table.subject] for part in findings.parts)
    if options.code and not any(options.code in each for each in subjects):
        raise InputError(
            f"No row is of {options.code}. Use --code only for a file that names no stock."
        )
    if len(findings.named_by_option) > 1:
        raise InputError(
            f"--code names the stock of one file, but {some_of(findings.named_by_option)} would "
            "all take it. Import them one by one."
        )


def joined(table: SourceTable, parts: Sequence[Part], findings: FilesRead) -> pl.DataFrame:
    """All the rows that the parts have for a table, each once.

    Listings or bars with one key are merged, and must agree wherever both have a value.
    Statements with one key are all kept unless equal, since a later one is a correction.
    A key lacks a column only if every file that gives the key does.
    """
    parts = [part for part in parts if part.table is table]
    if not parts:
        return flagged(table, table.empty())
    rows = pl.concat(part.rows.with_columns(pl.lit(n).alias(_PART)) for n, part in enumerate(parts))
    if table is STATEMENTS:
        rows = rows.with_columns(FLAGS.all().over(table.key))
        distinct = rows.unique(table.schema.names(), keep="last", maintain_order=True)
    else:
        # Hashes need a tenth of the memory of the keys. Two that agree by chance are not merged.
        hashes = rows.select(table.key).hash_rows()
        in_order = hashes.sort()
        is_repeated = hashes.is_in(in_order.filter(in_order == in_order.shift()).implode())
        merged = _merged(table, rows.filter(is_repeated), parts)
        distinct = pl.concat([rows.filter(~is_repeated), merged])
    findings.leave_out(table, "repeat", rows.height - distinct.height)
    return distinct.drop(ROW, _PART)


def _merged(table: SourceTable, repeated: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    groups = repeated.group_by(table.key, maintain_order=True)
    values = pl.exclude(*table.key, "^lacks_.*$").drop_nulls().first()
    merged = groups.agg(values, FLAGS.all()).select(repeated.columns)
    paired = repeated.join(merged, table.key, nulls_equal=True, suffix="_1", maintain_order="left")
    # Two files of adjusted bars may end on different days, and yet agree.
    for column in (name for name in table.schema if name not in (*table.key, "adjusted_on")):
        for row in paired.filter(pl.col(column) != pl.col(f"{column}_1")).head(1).to_dicts():
            key = " on ".join(str(row[name]) for name in table.key if row[name])
            first, second = (
                f"{shown(row[column + end])} in {parts[row[_PART + end]].label}"
                + (f", row {row[ROW + end]}" if row[ROW + end] else "")
                for end in ("_1", "")
            )
            is_one_file = row[_PART] == row[f"{_PART}_1"]
            raise InputError(
                f"{key} has two different values of {column}: {first}, and {second}. "
                + ("Delete the wrong row." if is_one_file else "Leave out the wrong file.")
            )
    return merged
