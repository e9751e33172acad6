"""What reading yields: rows of the three tables, and an account of all that was not taken."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.market.exchange import Market
from meigara.market.filling import flagged
from meigara.market.tables import SourceTable
from meigara.sources.files.cells import CellReader, DateOrder
from meigara.sources.files.limits import check_extent
from meigara.sources.files.sheets import ROW

_MOST_NAMED = 5


@dataclass(frozen=True)
class Options:
    """What the user has said about the files. `is_adjusted` is None where each file decides."""

    market: Market
    last_close: date
    code: str | None = None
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

    `skipped_files` were understood and hold nothing to take, while `strangers` were not understood.
    `spare_listings` serve stocks that have no other. `named_by_option` are the files whose stock
    was taken from `--code`.
    """

    parts: list[Part] = field(default_factory=list)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    skipped_files: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)
    spare_listings: list[dict[str, str]] = field(default_factory=list)
    named_by_option: list[str] = field(default_factory=list)
    _notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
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
        numbers = rows.get_column(ROW, default=None)
        numbered = flagged(table, rows, lacking).with_columns(pl.lit(numbers, pl.UInt32).alias(ROW))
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

    def note(self, message: str, subjects: Iterable[str] = ()) -> None:
        """Tell the user something once, however many files or stocks it concerns."""
        self._notes[message].extend(subjects)

    def note_rounding(self, reader: CellReader) -> None:
        """Say so if a sheet's figures have lost digits in Excel."""
        if reader.has_rounded_figures:
            self.note(
                "Excel rounded large figures in {} to six digits (as in 6.56491E+11), so scores "
                "may differ slightly. To keep every digit, import the original file or the .xlsx.",
                [reader.sheet.label],
            )
        if reader.has_rounded_ids:
            self.note(
                "Excel rounded the disclosure ids of {} beyond use, so one day's disclosures apply "
                "in the order of the file.",
                [reader.sheet.label],
            )

    @property
    def notes(self) -> list[str]:
        """Each note, its `{}` filled with the first few of its subjects."""
        return [
            message.replace("{}", some_of(list(dict.fromkeys(subjects))))
            for message, subjects in self._notes.items()
            if subjects or "{}" not in message
        ]


def some_of(names: Sequence[str]) -> str:
    """A few names, and the count of the rest."""
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
