"""The checks that every signal's stored rows go through."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from meigara.screening.splits import with_bases
from meigara.signals.definition import Case, Rules, Signal


@dataclass(frozen=True)
class Finding:
    """One check, with the lines that bear its verdict out. `passed` is None for a mere count."""

    title: str
    passed: bool | None
    lines: Sequence[str]


def coverage(signal: Signal, rows: pl.DataFrame, days: Sequence[date], listed: int) -> Finding:
    """Every one of `days` has rows; and how many stocks had history enough on the last."""
    lacking = sorted(set(days) - set(rows["date"].unique()))
    latest = rows.filter(date=days[-1])
    lines = [
        f"rows on {len(days) - len(lacking)} of the {len(days)} completed days from {days[0]}"
        + (f"; the first without is {lacking[0]}" if lacking else ""),
        f"{latest.height:,} of the {listed:,} listed stocks traded and have a row on {days[-1]}",
        *(f"{name}: history enough for {latest[name].count():,}" for name in signal.scores),
    ]
    return Finding("History coverage", not lacking, lines)


def ranges(signal: Signal, rows: pl.DataFrame) -> Finding:
    """No row breaks a rule of range; and each column's least and greatest value."""
    passed, lines = _obeyed(signal.ranges, rows)
    for name in (*signal.prices, *signal.states):
        least, most = rows.select(least=pl.min(name), most=pl.max(name)).row(0)
        lines += [f"{name}: {_shown(least)} to {_shown(most)}"] if least is not None else []
    return Finding("Value ranges", passed, lines)


def continuity(
    signal: Signal, rows: pl.DataFrame, trading_days: Sequence[date], splits: pl.DataFrame
) -> Finding:
    """No row breaks a rule that ties it to the days before."""
    rebased = with_bases(rows, splits).with_columns(pl.col(signal.prices) * pl.col("price_basis"))
    every_day = (
        rows.select(pl.col("code").unique().sort())
        .join(pl.DataFrame({"date": trading_days}), how="cross", maintain_order="left_right")
        .join(rebased, ["code", "date"], "left", maintain_order="left")
    )
    return Finding("Day-to-day consistency", *_obeyed(signal.continuity, every_day))


def changes(signal: Signal, rows: pl.DataFrame) -> Finding:
    """How often each state differs from the same stock's in the row before."""
    steps = rows.select(pl.col(signal.states).diff().over("code") != 0)
    lines = [
        f"{step.name}: {step.sum():,} in {count:,} steps ({int(step.sum()) / count:.1%})"
        for step in steps
        if (count := step.count())
    ]
    return Finding("Counts of changes", None, lines or ["no stock has a state on two days yet"])


def worked_cases(signal: Signal, cases: Sequence[tuple[Mapping[str, Any], Case | None]]) -> Finding:
    """Stored rows equal the second calculation. A row whose trade is now gone has no case."""
    faults, example = [], []
    for row, case in cases:
        expected = signal.work_out(case) if case else {}
        for name in (*signal.prices, *signal.states):
            stored, worked = row[name], expected.get(name)
            line = f"{row['code']} {name}: stored {_shown(stored)}, worked out {_shown(worked)}"
            if not _is_same(stored, worked):
                faults.append(line)
            elif row is cases[0][0] and stored is not None:
                example.append(line)
    values = len(cases) * len((*signal.prices, *signal.states))
    tally = f"{values - len(faults):,} of {values:,} values agree, for {len(cases)} stocks"
    return Finding("Worked cases", not faults, [tally, *(faults[:20] or example)])


def _obeyed(rules: Rules, rows: pl.DataFrame) -> tuple[bool, list[str]]:
    lines, passed = [], True
    for rule, conditions in rules.items():
        verdicts = rows.select(conditions).select(pl.min_horizontal(pl.all())).to_series()
        broken, tried = rows.filter(~verdicts), verdicts.count()
        if broken.height:
            example = f"{broken['code'][0]} on {broken['date'][0]}"
            lines.append(f"{rule}: NOT SO in {broken.height:,} of {tried:,} rows, as {example}")
        else:
            lines.append(f"{rule}: {f'so in all {tried:,} rows' if tried else 'no row to try yet'}")
        passed &= broken.is_empty()
    return passed, lines


def _is_same(stored: float | None, worked: float | None) -> bool:
    return stored == worked if stored is None or worked is None else math.isclose(stored, worked)


def _shown(value: float | None) -> str:
    return "nothing" if value is None else f"{value + 0:,.8g}"
