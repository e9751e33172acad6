"""The stages of a signal: storing its rows, verifying them, and drawing them once it is shown."""

import random
from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.market.history import listed_on
from meigara.screening.steps import MarketData
from meigara.settings.report import Language
from meigara.signals import findings
from meigara.signals.candle_cache import load_candle_history, whole_history
from meigara.signals.candles import CandleHistory, daily_candles
from meigara.signals.definition import Case, Chart, Signal
from meigara.signals.findings import Finding
from meigara.signals.readings import UNVERIFIED, signals_at
from meigara.signals.tables import SIGNAL_TABLES
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note

_DAYS_VERIFIED = 120
_CASES, _CASES_A_NIGHT = 30, 3


def record_signals(context: MarketContext, data: MarketData, days: Sequence[date]) -> None:
    """Stage each signal's rows for `days`, and check the last day of those that are verified.

    A signal that fails its checks is on trial, so it costs a warning and not the night.
    """
    store, market = context.store, context.market.id
    for signal in signals_at(context.settings, "stored"):
        rows = signal.compute(load_candle_history(context, data, days, signal.reach), days)
        listed = listed_on(data.history.listings, days)
        rows = rows.join(listed, ["date", "code"], "semi", maintain_order="left")
        store.daily.stage(SIGNAL_TABLES[signal.name], market, days, rows)
    notes = []
    for signal in signals_at(context.settings, "verified"):
        rows = store.daily.read(SIGNAL_TABLES[signal.name], market, days[-1])
        checks = findings.ranges(signal, rows), _worked(context, signal, rows, _CASES_A_NIGHT)
        if not all(check.passed for check in checks):
            notes.append(Note.of(UNVERIFIED, {"signal": signal.name}))
    runs.set_notes(store, market, days[-1], "signals", notes)


def verify_signal(context: MarketContext, signal: Signal, day: date) -> list[Finding]:
    """Check a signal's rows of the months up to a completed day."""
    store, market, calendar = context.store, context.market.id, context.market.calendar
    since = calendar.shift(day, 1 - _DAYS_VERIFIED)
    rows = store.daily.read(SIGNAL_TABLES[signal.name], market, since, day)
    if rows.is_empty():
        raise InputError(
            f"{market} has no rows of {signal.name} from {since} to {day}. Set "
            f'signals.{signal.name} = "stored", then run a night or a replay.'
        )
    first, known = rows["date"][0], context.as_of(day)
    days = [
        run.date for run in runs.between(store, market, first, day) if run.status == "completed"
    ]
    return [
        findings.coverage(signal, rows, days, listed_on(known.listings(), [day]).height),
        findings.ranges(signal, rows),
        findings.continuity(signal, rows, calendar.days(first, day), known.splits()),
        findings.changes(signal, rows),
        _worked(context, signal, rows.filter(date=day), _CASES),
    ]


def shown_charts(context: MarketContext, code: str, day: date, language: Language) -> list[Chart]:
    """One stock's charts up to `day`, from the signals that are shown."""
    if not (shown := signals_at(context.settings, "shown")):
        return []
    data = whole_history(context, day, [code])
    candles = daily_candles(data.history, data.bars, date.min, day)
    if not candles["close"].count():
        return []
    candle_history = CandleHistory(data.history, candles, {})
    return [
        chart
        for signal in shown
        for chart in signal.charts(candle_history, signal.wording[language])
    ]


def _worked(context: MarketContext, signal: Signal, rows: pl.DataFrame, count: int) -> Finding:
    """Work out some of one day's rows afresh. Each day draws other stocks."""
    if rows.is_empty():
        return findings.worked_cases(signal, [])
    day = rows["date"][0]
    drawn = rows[random.Random(day.toordinal()).sample(range(rows.height), min(count, rows.height))]
    data = whole_history(context, day, drawn["code"].to_list())
    return findings.worked_cases(
        signal, [(row, _case(data, row["code"])) for row in drawn.to_dicts()]
    )


def _case(data: MarketData, code: str) -> Case | None:
    history, stretch = data.history, pl.col("stretch")
    believed = data.bars.filter(code=code).filter(stretch == stretch.max()).drop_nulls("close")
    bars = history.prices.join(believed, ["code", "date"], "semi", maintain_order="left")
    trades = {bar["date"]: (bar["high"], bar["low"], bar["close"]) for bar in bars.to_dicts()}
    factor = pl.col("split_ratio") * pl.col("price_factor")
    splits = dict(history.splits.filter(code=code).select("date", factor).iter_rows())
    return Case(history.market, history.last, trades, splits) if history.last in trades else None
