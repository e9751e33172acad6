"""Which closes to believe.

A close is judged against the last accepted one, so a verdict can hang on any earlier day. Two
things cut that chain, and let a window of bars give the verdicts that all of history would:

- More than `NEW_LEVEL_DAYS` closes, each in range of the one before. Whatever came earlier, the
  last of them is accepted.
- More than `LONGEST_HALT` days without a close, after which the history starts afresh.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from meigara.screening.definitions import NOISE
from meigara.screening.grid import Grid, Rows
from meigara.settings.markets import SuspectPrices

NEW_LEVEL_DAYS = 20
LONGEST_HALT = 250

_VERDICT = pl.Schema({"row": pl.Int64(), "move": pl.Float64()})


class Closes:
    """The trades among the adjusted closes of a grid's rows."""

    def __init__(self, grid: Grid, adj_close: pl.Series, limits: SuspectPrices) -> None:
        self._grid = grid
        self._limits = low, high = limits.low * (1 - NOISE), limits.high * (1 + NOISE)
        self._rows = adj_close.is_not_null().arg_true().to_numpy()
        self._closes = adj_close.drop_nulls().to_numpy()
        # From here on, numbers count trades: those that open a history, and those that jump.
        openings = np.searchsorted(self._rows, grid.starts.astype(self._rows.dtype))
        resumptions = np.flatnonzero(np.diff(self._rows) > LONGEST_HALT + 1) + 1
        self._firsts = np.setdiff1d(np.union1d(openings, resumptions), len(self._rows))
        moves = self._closes[1:] / self._closes[:-1]
        is_jump = (moves < low) | (moves > high)
        self._jumps = np.setdiff1d(np.flatnonzero(is_jump) + 1, self._firsts)

    def judge(self, confirmed: Rows) -> pl.DataFrame:
        """The `row` of each suspect close with its `move`, and of each fresh start with none.

        Only histories with a jump are gone through close by close, and only from that jump on.
        """
        verdicts: list[tuple[int, float | None]] = []
        # A history ends where the next one opens.
        ends = np.append(self._firsts, len(self._rows))[np.searchsorted(self._firsts, self._jumps)]
        ends, first_jumps = np.unique(ends, return_index=True)
        accepted = set(confirmed.tolist())
        for jump, end in zip(self._jumps[first_jumps], ends, strict=True):
            rows, closes = (each[jump - 1 : end].tolist() for each in (self._rows, self._closes))
            verdicts += _verdicts(rows, closes, accepted, *self._limits)
        firsts = pl.DataFrame({"row": self._rows[self._firsts].astype(np.int64)})
        judged = pl.DataFrame(verdicts, _VERDICT, orient="row")
        return pl.concat([firsts, judged], how="diagonal").sort("row")

    def settled(self) -> pl.Series:
        """The codes with a calm run so long that no earlier close bears on what follows it."""
        runs = np.union1d(self._firsts, self._jumps)
        calm = runs[np.diff(runs, append=len(self._rows)) > NEW_LEVEL_DAYS]
        stocks = np.searchsorted(self._grid.starts, self._rows[calm], side="right") - 1
        return self._grid.codes.gather(np.unique(stocks))


def _verdicts(
    rows: list[int], closes: list[float], confirmed: set[int], low: float, high: float
) -> Iterator[tuple[int, float | None]]:
    """Judge the closes after the first, which is accepted."""
    accepted, days_at_level = closes[0], 0
    for row, (previous, close) in zip(rows[1:], pairwise(closes), strict=True):
        if row in confirmed or low <= close / accepted <= high:
            days_at_level = 0
        elif low <= close / previous <= high:
            days_at_level += 1
        else:
            days_at_level = 1
        if 0 < days_at_level <= NEW_LEVEL_DAYS:
            yield row, close / accepted
            continue
        if days_at_level:
            yield row, None
        accepted, days_at_level = close, 0
