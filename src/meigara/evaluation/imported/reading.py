"""A file of past evaluations as checked rows. The first bad cell raises an error that names it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.evaluation.rubric import CATEGORIES, DEDUCTION, FULL_MARKS, Rubric
from meigara.market.exchange import Market
from meigara.render.wording import Wording
from meigara.sources.files.cells import CellReader, DateOrder
from meigara.sources.files.findings import FilesRead, some_of
from meigara.sources.files.headers import header_key, read_heading
from meigara.sources.files.opening import SUFFIXES, UserFile
from meigara.sources.files.sheets import ROW, Sheet, read_sheets, shown

MAX_ROWS = 200_000
SCORES = (*CATEGORIES, DEDUCTION)
_REQUIRED = ("code", "date", "business_score")
_LONGEST = {"summary": 4000, "model": 100, "prompt_version": 100}
_SCHEMA = pl.Schema(
    {"code": pl.String(), "date": pl.Date()}
    | dict.fromkeys(("business_score", *SCORES), pl.Float64())
    | dict.fromkeys(_LONGEST, pl.String())
)
_OTHER_NAMES = {
    "date": "evaluated_on evaluation_date 評価日",
    "business_score": "事業スコア 事業",
    "summary": "要約 概要 所見",
    "model": "モデル",
    "prompt_version": "プロンプト プロンプト版",
    "moat": "競争優位",
    "growth": "成長性",
    "profitability": "収益性",
    "financial_strength": "財務健全性",
    "management": "経営 経営と資本配分",
    "risk_deduction": "リスク減点 リスク控除",
}
_COLUMNS = {
    header_key(name): column
    for column, names in _OTHER_NAMES.items()
    for name in (column, *names.split())
}
_FILE_NAMES = ("evaluation", "評価")
_LARGEST_LOOKED_INTO = 10_000_000
# So many scores with none above this were given on another scale.
_ENOUGH_TO_TELL, _TOP_OF_ANOTHER_SCALE = 5, 10


@dataclass(frozen=True)
class EvaluationsRead:
    """Rows with one `code` and `date` each, and what the user should know about their files."""

    rows: pl.DataFrame
    labels: list[str]
    findings: FilesRead


def files_of_evaluations(files: Sequence[UserFile]) -> list[UserFile]:
    """Those named for evaluations, or a small one given alone that has a `business_score`."""
    tables = [file for file in files if file.suffix in SUFFIXES and file.suffix != ".json"]
    named = [file for file in tables if file.path.name.lower().startswith(_FILE_NAMES)]
    if named or len(files) > 1 or not tables:
        return named
    if tables[0].path.stat().st_size > _LARGEST_LOOKED_INTO:
        return []
    try:
        return tables if any(map(_has_scores, _sheets(tables[0]))) else []
    except InputError:
        return []  # the reader of market data says what is wrong with it


def read_evaluations(
    files: Sequence[UserFile],
    market: Market,
    rubric: Rubric,
    today: date,
    order: DateOrder | None,
    words: Wording,
) -> EvaluationsRead:
    """Every row of the files. Two of one stock and day must be the same."""
    parts, labels, findings = [], [], FilesRead(words)
    for file in files:
        sheets = _sheets(file)
        if not sheets:
            raise InputError(f"{file.path} has no visible cells.")
        for sheet in list(filter(_has_scores, sheets)) or sheets[:1]:
            rows = _rows(CellReader(sheet, market, order), rubric, today, findings)
            parts.append(rows.with_columns(label=pl.lit(sheet.label)))
            labels.append(sheet.label)
    rows = pl.concat(parts).unique(_SCHEMA.names(), keep="first", maintain_order=True)
    if rows.is_empty():
        raise InputError(f"No rows stand under the header of {some_of(labels)}.")
    _check_size(rows.height, "This import")
    for first in rows.filter(pl.struct("code", "date").is_duplicated()).head(1).to_dicts():
        both = rows.filter(code=first["code"], date=first["date"]).select("label", ROW).rows()
        places = " and ".join(f"{label}, row {row}" for label, row in both[:2])
        raise InputError(
            f"{first['code']} has two different evaluations on {first['date']}: {places}. "
            "Delete one."
        )
    return EvaluationsRead(rows.select(_SCHEMA.names()), labels, findings)


def _sheets(file: UserFile) -> list[Sheet]:
    return read_sheets(file, lambda cells: len({*map(_column_of, cells)} - {None}), lambda *_: None)


def _column_of(header: str) -> str | None:
    heading = read_heading(header)
    of_market_data = heading.column if heading and heading.column in _REQUIRED else None
    return _COLUMNS.get(header_key(header), of_market_data)


def _has_scores(sheet: Sheet) -> bool:
    return "business_score" in map(_column_of, sheet.headers)


def _check_size(count: int, subject: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{subject} has over {MAX_ROWS:,} evaluations. Import them in parts.")


def _positions(sheet: Sheet, findings: FilesRead) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, column in enumerate(map(_column_of, sheet.headers)):
        if column in positions:
            both = " and ".join(shown(sheet.headers[each]) for each in (positions[column], at))
            raise InputError(f"{sheet.label}: columns {both} both give {column}. Delete one.")
        positions |= {column: at} if column else {}
    if lacking := [name for name in _REQUIRED if name not in positions]:
        raise InputError(
            f"{sheet.label} has no column {' or '.join(lacking)}. "
            f"A file of evaluations needs the header {','.join(_REQUIRED)}."
        )
    unused = (each for each in sheet.headers if each.strip() and not _column_of(each))
    findings.note("unused_columns", map(shown, unused))
    return positions


def _rows(reader: CellReader, rubric: Rubric, today: date, findings: FilesRead) -> pl.DataFrame:
    sheet = reader.sheet
    _check_size(sheet.cells.height, sheet.label)
    at = _positions(sheet, findings)
    scored = [name for name in ("business_score", *SCORES) if name in at]
    numbers = reader.numbers([at[name] for name in scored])
    read = {"code": reader.codes(at["code"]), "date": reader.dates([at["date"]])[at["date"]]}
    read |= {name: numbers[at[name]] for name in scored}
    read |= {name: reader.text(at[name]) for name in _LONGEST if name in at}
    if DEDUCTION in read:
        read[DEDUCTION] = read[DEDUCTION].abs()  # some write it with its minus

    for name in _REQUIRED:
        reader.refuse(at[name], read[name].is_null(), "is empty. Fill it, or delete the row.")
    reader.refuse(at["date"], read["date"] > today, "is in the future. Check the date.")
    _check_scale(reader, at["business_score"], read["business_score"])
    for name in (name for name in SCORES if name in at):
        most = rubric.points[name]
        reader.refuse(
            at[name],
            ~read[name].is_between(0, most) | (read[name] % 1 != 0),
            f"is not a whole number from 0 to {most}. If your rubric has other points, put it in "
            "rubric.toml first. Or leave the column out.",
        )
    for name in (name for name in _LONGEST if name in at):
        too_long = read[name].str.len_chars() > _LONGEST[name]
        reader.refuse(at[name], too_long, f"is over {_LONGEST[name]:,} characters. Shorten it.")

    given = pl.DataFrame(read | {ROW: sheet.cells[ROW]})
    rows = pl.concat([_SCHEMA.to_frame(), given], how="diagonal")
    added = (pl.sum_horizontal(CATEGORIES, ignore_nulls=False) - pl.col(DEDUCTION)).clip(0)
    if count := rows.filter(added != pl.col("business_score")).height:
        findings.note("not_adding_up", [sheet.label], count=count)
    return rows


def _check_scale(reader: CellReader, position: int, scores: pl.Series) -> None:
    reader.refuse(position, ~scores.is_between(0, FULL_MARKS), f"is not from 0 to {FULL_MARKS}.")
    if len(scores) >= _ENOUGH_TO_TELL and (scores <= _TOP_OF_ANOTHER_SCALE).all():
        raise InputError(
            f"{reader.sheet.label}: no business_score is above {_TOP_OF_ANOTHER_SCALE}, so they "
            f"seem to be on another scale. Convert them to 0 to {FULL_MARKS}."
        )
