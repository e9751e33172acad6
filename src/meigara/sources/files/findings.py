"""What reading yields: rows of the source tables, and an account of all that was not taken."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.market.exchange import Market
from meigara.market.filling import flagged
from meigara.market.tables import SourceTable
from meigara.render.wording import ENGLISH, Wording
from meigara.sources.files.cells import CellReader, DateOrder
from meigara.sources.files.limits import check_extent
from meigara.sources.files.sheets import ROW

_MOST_NAMED = 5
_Note = tuple[str, tuple[tuple[str, object], ...]]  # a kind, and its figures


@dataclass(frozen=True)
class Options:
    """What the user has said about the files. `is_adjusted` is None where each file decides."""

    market: Market
    last_close: date
    code: str | None = None
    filed_on: date | None = None
    date_order: DateOrder | None = None
    is_adjusted: bool | None = None


@dataclass(frozen=True)
class Part:
    """The rows that one sheet or response gave, each with its flags and its `ROW` there.

    A snapshot is a list of the stocks listed on one day, which is its rows' `valid_from`. Bars
    from a site may be on another share basis than those that are stored.
    """

    table: SourceTable
    rows: pl.DataFrame
    label: str
    is_snapshot: bool = False
    is_from_site: bool = False


@dataclass
class FilesRead:
    """Everything read so far.

    `left_out` counts rows by table and reason. `skipped_files` were understood and hold nothing to
    take, unlike the `unknown_files`; both are sentences in the user's `words`. `spare_listings`
    serve stocks that have no other. `named_by_option` are the files whose stock `--code` gave.
    """

    words: Wording
    parts: list[Part] = field(default_factory=list)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    skipped_files: list[str] = field(default_factory=list)
    unknown_files: list[str] = field(default_factory=list)
    spare_listings: list[dict[str, str]] = field(default_factory=list)
    named_by_option: list[str] = field(default_factory=list)
    _notes: dict[_Note, list[str]] = field(default_factory=lambda: defaultdict(list))
    _row_count: int = 0
    _cell_count: int = 0

    def take(
        self,
        table: SourceTable,
        rows: pl.DataFrame,
        label: str,
        *,
        lacking: Collection[str] = (),
        is_snapshot: bool = False,
        is_from_site: bool = False,
    ) -> None:
        """Keep rows for storing. `lacking` are columns that they have and their file has not."""
        if rows.is_empty():
            return
        self._row_count += rows.height
        self._cell_count += rows.height * len(table.schema)
        check_extent("This import", self._row_count, self._cell_count)
        numbers = pl.lit(rows.get_column(ROW, default=None)).cast(pl.UInt32)
        numbered = flagged(table, rows, lacking).with_columns(numbers.alias(ROW))
        self.parts.append(Part(table, numbered, label, is_snapshot, is_from_site))

    def leave_out(self, table: SourceTable, reason: str, count: int) -> None:
        """Count rows that are not taken."""
        if count:
            self.left_out[table.name, reason] += count

    def without(
        self, table: SourceTable, rows: pl.DataFrame, reason: str, is_unwanted: pl.Expr
    ) -> pl.DataFrame:
        """The rows less the unwanted ones, which are counted."""
        kept = rows.remove(is_unwanted)
        self.leave_out(table, reason, rows.height - kept.height)
        return kept

    def skip(self, label: str, reason: str) -> None:
        """Tell of a file that holds nothing to take."""
        self.skipped_files.append(f"{label}: {self.words.label('left_out', reason)}")

    def note(self, kind: str, subjects: Iterable[str], **figures: object) -> None:
        """Tell the user something once, however many files or stocks it concerns, if any does."""
        self._notes[kind, tuple(figures.items())].extend(subjects)

    def note_rounding(self, reader: CellReader) -> None:
        """Say so if a sheet's figures have lost digits in Excel."""
        if reader.has_rounded_figures:
            self.note("rounded_figures", [reader.sheet.label])
        if reader.has_rounded_ids:
            self.note("rounded_ids", [reader.sheet.label])

    @property
    def notes(self) -> list[str]:
        """Each note, with the first few of its subjects."""
        words = self.words
        return [
            words(f"import.note.{kind}", names=some_of(subjects, words), **dict(figures))
            for (kind, figures), subjects in self._notes.items()
            if subjects
        ]


def some_of(names: Iterable[str], words: Wording = ENGLISH) -> str:
    """A few names, each once, and the count of the rest."""
    distinct = list(dict.fromkeys(names))
    few, rest = words.listed(*distinct[:_MOST_NAMED]), len(distinct) - _MOST_NAMED
    return words("import.some_of", names=few, count=rest) if rest > 0 else few
