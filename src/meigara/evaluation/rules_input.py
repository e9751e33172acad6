"""The input packages that `rules` scores, with the work on statements done once for many days.

They hold only the lines that the rules read.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from operator import itemgetter
from typing import Any

import polars as pl

from meigara.evaluation.dossier import MAIN_LINES, TRAILING_FEATURES, Dossier, compile_dossier
from meigara.market.history import MarketHistory
from meigara.rotation.results.news import forecast_changes
from meigara.rotation.results.one_offs import core_profits
from meigara.screening.statements import corrected
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext

_Rows = dict[str, list[dict[str, Any]]]
_DISCLOSED = itemgetter("disclosed_on")
_FORECASTS_READ = ("ordinary_profit", "net_income")


@dataclass(frozen=True)
class _Tables:
    """By code, but `cores` by `code@day`, where the day is that of the latest disclosure known."""

    statements: _Rows
    changes: _Rows
    cores: _Rows


class RulesInput:
    """Serves each of `days` from a history that reaches the last, and shows it nothing later."""

    def __init__(self, history: MarketHistory, days: Sequence[date]) -> None:
        self._statements, self._days = history.statements, days

    def gather(self, context: MarketContext, day: date, codes: Sequence[str]) -> list[Dossier]:
        """Each stock's identity and figures as known on `day`, in the order of `codes`."""
        if not codes:
            return []
        market, columns = context.market, ("code", "name", "sector", *TRAILING_FEATURES)
        scored = context.store.daily.read(
            QUANT_SCORES, market.id, day, columns=columns, codes=codes
        )
        stocks = {row["code"]: row for row in scored.to_dicts()}
        tables = self._of_all if len(self._days) > 1 else self._tables(codes)

        def dossier(code: str) -> Dossier:
            rows = tables.statements.get(code, [])
            rows = rows[: bisect_right(rows, day, key=_DISCLOSED)]
            changes = [row for row in tables.changes.get(code, []) if _DISCLOSED(row) <= day]
            cores = tables.cores.get(f"{code}@{_DISCLOSED(rows[-1])}", []) if rows else []
            stock = stocks.get(code, {"code": code})
            return compile_dossier(market.id, market.currency, day, stock, rows, changes, cores)

        return list(map(dossier, codes))

    @cached_property
    def _of_all(self) -> _Tables:
        return self._tables(None)

    def _tables(self, codes: Sequence[str] | None) -> _Tables:
        """A later correction changes core profit, so each state of a company is worked out."""
        disclosed, known_on = pl.col("disclosed_on"), pl.col("known_on")
        rows = self._statements.filter(
            disclosed <= self._days[-1], codes is None or pl.col("code").is_in(list(codes))
        )
        at_start = known_on.filter(known_on <= self._days[0]).max().over("code")
        states = (
            rows.select("code", known_on=disclosed)
            .unique()
            .filter(known_on >= at_start.fill_null(date.min))
        )
        as_known = (
            states.join(rows, "code", maintain_order="left_right")
            .filter(disclosed <= known_on)
            .with_columns(code=pl.format("{}@{}", "code", known_on))
            .drop("known_on")
        )
        tables = (
            rows.select("code", "disclosed_on", "period_start", "period_end", *MAIN_LINES),
            forecast_changes(rows).filter(pl.col("subject").is_in(_FORECASTS_READ)),
            core_profits(corrected(as_known)).filter(pl.col("core") < pl.col("net_income")),
        )
        return _Tables(*(table.rows_by_key("code", named=True) for table in tables))
