"""CSV, Excel and Parquet files as sheets: a header, and the cells below it."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from meigara.errors import InputError
from meigara.sources.files import limits
from meigara.sources.files.limits import check_extent, check_size
from meigara.sources.files.opening import NotATableError, UserFile, damaged

ROW = "row"
HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 1000
MAX_RAGGED_ROWS = 1_000_000

SEPARATORS = ",\t;|"
_HEAD_BYTES = 130_000
_LONGEST_SHOWN = 40
_TRIMMED = pl.col(pl.String).str.strip_chars().replace("", None)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

# Rates a row of cells as a header. The best row wins, and of equals the first.
HeaderRating = Callable[[Sequence[str]], int]
# Raises for a label and a header that make the rows below not worth reading.
HeaderCheck = Callable[[str, Sequence[str]], None]


@dataclass(frozen=True)
class Sheet:
    """A grid under its header.

    `cells` has a column for each header, named by its position, and `ROW`, the row's number as a
    spreadsheet shows it. Empty cells are null, and empty rows are gone. `margin` holds the rows
    outside the table, such as a title.
    """

    label: str
    headers: Sequence[str]
    cells: pl.DataFrame
    margin: Sequence[Sequence[str]] = ()
    separator: str = ""
    # The number, and the count of cells, of each row that ends before the header does.
    short_rows: Sequence[tuple[int, int]] = ()

    def error(self, row: int, position: int, problem: str) -> InputError:
        """The error for one cell."""
        header = shown(self.headers[position])
        return InputError(f"{self.label}, row {row}, column {header}: {problem}")


def shown(value: object) -> str:
    """A cell as a message quotes it: short, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…")


def read_sheets(file: UserFile, rate: HeaderRating, check: HeaderCheck) -> list[Sheet]:
    """The sheets of a file. Its content, not its name, says which format it has."""
    content = file.content()
    if content.startswith(b"PAR1") or file.suffix == ".parquet":
        return [_parquet_sheet(file, content)]
    if is_workbook(content):
        return list(_workbook_sheets(file, content, rate))
    content = file.text(content).encode()
    return [_text_sheet(file, content, rate, check)]


def sheet_of(label: str, frame: pl.DataFrame) -> Sheet:
    """A frame as a sheet, its rows numbered from 1."""
    return Sheet(label, frame.columns, _filled(_numbered(frame, 1)))


def _parquet_sheet(file: UserFile, content: bytes) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        _check_width(file, about.num_columns)
        count, kinds = about.num_rows, [column.physical_type for column in about.schema]
        check_extent(file.path, count, count * len(kinds), count * kinds.count("BYTE_ARRAY"))
        unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        check_size(file.path, unpacked, limits.here(limits.MAX_BYTES))
        grid = pl.read_parquet(content)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise damaged(file.path, "Parquet", error) from None
    return sheet_of(str(file.path), grid)


def _workbook_sheets(file: UserFile, content: bytes, rate: HeaderRating) -> Iterator[Sheet]:
    grids = workbook_grids(file, content)
    for name, grid in grids.items():
        top = grid.head(HEADER_WITHIN_ROWS).fill_null("").rows()
        head = [[cell.strip() for cell in row] for row in top]
        at = head.index(max(head, key=rate))
        label = f"{file.path}, sheet {shown(name)}" if len(grids) > 1 else str(file.path)
        yield Sheet(label, head[at], _filled(_numbered(grid[at + 1 :], at + 2)), head[:at])


def is_workbook(content: bytes) -> bool:
    """Whether the bytes begin as an .xlsx or an .xls file does."""
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_grids(file: UserFile, content: bytes) -> dict[str, pl.DataFrame]:
    """Every visible sheet that has cells, by name, with each cell as text."""
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _check_workbook(file, zipfile.ZipFile(io.BytesIO(content)))
        book = fastexcel.read_excel(content)
        sheets = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        )
        return {s.name: s.to_polars() for s in sheets if s.height and s.visible == "visible"}
    except (fastexcel.FastExcelError, *_ZIP_FAULTS) as error:
        raise damaged(file.path, "Excel", error) from None


def _check_workbook(file: UserFile, archive: zipfile.ZipFile) -> None:
    """The reader allots memory for a sheet's whole extent, however few cells are filled."""
    if not any(name.startswith("xl/") for name in archive.namelist()):
        raise NotATableError("archive", label=file.path)
    unpacked, most = sum(part.file_size for part in archive.infolist()), limits.MAX_WORKBOOK_CELLS
    check_size(file.path, unpacked, limits.here(limits.MAX_BYTES))
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        rows = columns = 0
        for cell in re.finditer(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', archive.read(name)):
            rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
        if rows * columns > limits.here(most):
            raise InputError(
                f"{file.path} has a sheet of {rows:,} rows by {columns:,} columns, over the limit "
                f"of {limits.here(most):,} cells. Delete stray cells, or save it as CSV."
            )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _text_sheet(file: UserFile, text: bytes, rate: HeaderRating, check: HeaderCheck) -> Sheet:
    """The sheet of a text in UTF-8."""
    head = text[:_HEAD_BYTES].decode(errors="ignore").replace("\0", " ")
    lines = list(islice(io.StringIO(head, newline=""), HEADER_WITHIN_ROWS)) or [""]
    rows_by = {separator: _split_lines(lines, separator) for separator in SEPARATORS}
    at, separator = max(
        ((index, separator) for separator, rows in rows_by.items() for index in range(len(rows))),
        key=lambda place: rate(rows_by[place[1]][place[0]][0]),
    )
    headers, lines_used = rows_by[separator][at]
    _check_width(file, len(headers))
    check(str(file.path), headers)
    count = max(text.count(b"\n"), text.count(b"\r")) - HEADER_WITHIN_ROWS
    check_extent(file.path, count, count * len(headers), count * len(headers))
    above = [cells for cells, _ in rows_by[separator][:at]]
    start = len("".join(lines[:lines_used]).encode()) if rate(headers) else len(text)
    cells, short_rows = _split_body(file, text, start, separator, max(len(headers), 1), at + 2)
    return Sheet(str(file.path), headers, cells, above, separator, short_rows)


def _split_lines(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row's cells, and how many lines have been used by its end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [([cell.strip() for cell in cells], reader.line_num) for cells in reader]


def _split_body(
    file: UserFile, text: bytes, start: int, separator: str, width: int, first_row: int
) -> tuple[pl.DataFrame, list[tuple[int, int]]]:
    """The rows from byte `start` on. Those of another width are split apart, then put back."""
    import pyarrow as pa
    import pyarrow.csv

    schema = dict.fromkeys(map(str, range(width)), pl.String)
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number + first_row - 1] = row.text
        return "skip" if len(ragged) <= MAX_RAGGED_ROWS else "error"

    try:
        blocks = pyarrow.csv.open_csv(
            pa.BufferReader(memoryview(text)[start:] or b"\n"),
            pyarrow.csv.ReadOptions(column_names=list(schema), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(schema, pa.string())),
        )
        # Trimming copies a block and lets go of pyarrow's, so that no cell is held twice.
        trimmed = (pl.DataFrame(block).select(_TRIMMED) for block in blocks)
        grid = pl.concat([pl.DataFrame(schema=schema), *trimmed])
        split = {
            row: next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for row, line in ragged.items()
        }
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(
            f"{file.path} has over {MAX_RAGGED_ROWS:,} rows with more or fewer cells than its "
            "header. Give every row as many."
            if len(ragged) > MAX_RAGGED_ROWS
            else f"{file.path} has a row without end. Look for a quote that is not closed."
        ) from None
    rows = pl.int_range(first_row, first_row + grid.height + len(split), eager=True)
    grid = grid.with_columns(rows.filter(~rows.is_in(list(split))).alias(ROW))
    if split:
        padded = [[*(cells + [""] * width)[:width], row] for row, cells in split.items()]
        others = pl.DataFrame(padded, grid.schema, orient="row").with_columns(_TRIMMED)
        grid = pl.concat([grid, others]).sort(ROW)
    if text.count(b'"', start) % 2:
        _check_quotes(file, grid)
    filled = _without_empty_rows(grid)
    if split:
        unended_row = None if text.endswith((b"\n", b"\r")) else rows[-1]
        is_all_ragged = filled[ROW].is_in(list(split)).all()
        _check_ragged(file, split, width, is_all_ragged, unended_row)
    return filled, [(row, len(cells)) for row, cells in split.items() if len(cells) < width]


def _check_quotes(file: UserFile, grid: pl.DataFrame) -> None:
    runs_on = grid.filter(pl.any_horizontal(pl.exclude(ROW).str.contains("[\r\n]")))
    if runs_on.height:
        raise InputError(
            f"{file.path}, row {runs_on[ROW][0]}: a quote is opened and never closed. Close it."
        )


def _check_ragged(
    file: UserFile,
    split: dict[int, list[str]],
    width: int,
    is_all_ragged: bool,
    unended_row: int | None,
) -> None:
    """Cells past the header must be empty, and on every row: a bare 1,234 pushes one out too."""
    longer = (len(cells) for cells in split.values() if len(cells) > width)
    usual = min(longer, default=width) if is_all_ragged else width
    for row, cells in split.items():
        counts = f"{file.path}, row {row}: {len(cells)} cells stand under {width} headers"
        if "".join(cells[width:]).strip() or (len(cells) > usual and "".join(cells[1:]).strip()):
            raise InputError(f'{counts}. Put quotes round a value with a comma, as in "1,234".')
        if row == unended_row and 1 < len(cells) < width:
            raise InputError(f"{counts}, so the file seems cut off. Save or download it again.")


def _check_width(file: UserFile, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{file.path} has more than the limit of {MAX_COLUMNS:,} columns. Delete unused ones."
        )


def _numbered(grid: pl.DataFrame, first_row: int) -> pl.DataFrame:
    by_position = grid.rename({name: str(index) for index, name in enumerate(grid.columns)})
    return by_position.with_columns(pl.int_range(first_row, first_row + grid.height).alias(ROW))


def _filled(grid: pl.DataFrame) -> pl.DataFrame:
    return _without_empty_rows(grid.with_columns(_TRIMMED))


def _without_empty_rows(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.filter(pl.any_horizontal(False, pl.exclude(ROW).is_not_null()))
