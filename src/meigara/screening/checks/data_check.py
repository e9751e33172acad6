"""The data check: which days must not be ranked, and what the reader should be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import polars as pl

from meigara import clock
from meigara.market.exchange import Market
from meigara.market.history import listed_on
from meigara.screening.bars import suspect_closes
from meigara.screening.checks import faults, marking
from meigara.screening.checks.findings import IS_UNSOUND
from meigara.screening.steps import MarketData, compute_features, load_market
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note

STEP = "check"
_MOSTLY_REPEATED = 0.9
_CODES_NAMED = 5


@dataclass(frozen=True)
class Coverage:
    """One day's counts, as `faults.coverage` describes them."""

    date: date
    listed: int
    with_bar: int
    believed: int
    repeated: int

    @property
    def is_repeated(self) -> bool:
        return self.repeated > _MOSTLY_REPEATED * self.believed

    def fault(self, market: Market) -> str | None:
        """Why the day must not be ranked, if so."""
        note = self.fault_note(market)
        return note.message if note else None

    def fault_note(self, market: Market) -> Note | None:
        """The same as a note, which a page can word in its reader's language."""
        least, figures = market.settings.min_coverage, {"market": market.id, "day": self.date}
        if not self.listed:
            return Note.of("none_listed", figures)
        if not self.with_bar or self.with_bar / self.listed < least:
            counts = {"count": self.with_bar, "listed": self.listed}
            shares = {"share": self.with_bar / self.listed, "least": least}
            return Note.of("low_coverage", figures | counts | shares)
        if self.believed / self.with_bar < min(least, 0.5):
            counts = {"count": self.with_bar - self.believed, "closes": self.with_bar}
            return Note.of("unsound_closes", figures | counts)
        if self.is_repeated:
            counts = {"count": self.repeated, "closes": self.believed}
            return Note.of("copied_day", figures | counts)
        return None


@dataclass(frozen=True)
class DataFaults:
    """All that is doubtful on some days. `faults` and `findings` describe the frames."""

    coverage: list[Coverage]
    suspect_closes: pl.DataFrame
    impossible_bars: pl.DataFrame
    figures: pl.DataFrame
    listings: pl.DataFrame
    missing_codes: list[str]  # listed, but without a bar on the last day

    @classmethod
    def of(cls, data: MarketData, days: Sequence[date]) -> Self:
        history = data.history
        counts = faults.coverage(history, data.bars, days)
        return cls(
            coverage=[Coverage(*row) for row in counts.iter_rows()],
            suspect_closes=suspect_closes(data.bars, days[0]),
            impossible_bars=faults.impossible_bars(history.prices, days[0]),
            figures=data.findings.filter(pl.col("since") <= days[-1], _in_force_after(days[0])),
            listings=history.listings,
            missing_codes=faults.without_bar(history, data.bars, days[-1]),
        )


def check_data(context: MarketContext, data: MarketData, days: Sequence[date]) -> dict[date, str]:
    """Leave notes on each day, and return those that must not be ranked, with the reason."""
    findings = DataFaults.of(data, days)
    doubted = _doubted_codes(findings, days)
    with context.store.database.transaction():
        for counts in findings.coverage:
            notes = filter(None, (counts.fault_note(context.market), *_notes(doubted, counts)))
            runs.set_notes(context.store, context.market.id, counts.date, STEP, notes)
    return {day.date: fault for day in findings.coverage if (fault := day.fault(context.market))}


def review(context: MarketContext, last: date | None, day_count: int) -> DataFaults | None:
    """The findings of the days up to `last` or the newest prices, or None without any prices."""
    calendar = context.market.calendar
    known = context.as_of(min(last or date.max, calendar.latest_closed(clock.now())))
    oldest, newest = known.first_price_day(), known.latest_trade_day()
    if oldest is None or newest is None:
        return None
    last = calendar.shift(known.day, 0) if last else newest
    days = calendar.days(max(oldest, calendar.shift(last, 1 - day_count)), last)
    data = load_market(context, days)
    found = DataFaults.of(data, days)
    own = marking.of_features(compute_features(context, data, [last]))
    # One of those may be a graver reading of a finding that is already listed.
    others = found.figures.join(own, ["code", "item", "date"], "anti", nulls_equal=True)
    figures = pl.concat([others, own])
    return replace(found, figures=_of_listed(figures, found.listings, last))


def _in_force_after(day: date) -> pl.Expr:
    return (pl.col("until") > day).fill_null(True)


def _of_listed(rows: pl.DataFrame, listings: pl.DataFrame, day: date) -> pl.DataFrame:
    if rows.is_empty():
        return rows
    listed = listed_on(listings.join(rows, "code", "semi"), [day])
    return rows.join(listed, "code", "semi", maintain_order="left")


def _doubted_codes(findings: DataFaults, days: Sequence[date]) -> dict[str, dict[date, list[str]]]:
    """The codes that each kind of note is about, by day."""
    day, unsound = pl.col("date"), findings.figures.filter(IS_UNSOUND)
    in_force = (
        listed_on(findings.listings.join(unsound, "code", "semi"), days)
        .join(unsound.select("code", "since", "until"), "code")
        .filter(pl.col("since") <= day, (pl.col("until") > day).fill_null(True))
    )
    kinds = {
        "suspect_prices": findings.suspect_closes,
        "impossible_bars": findings.impossible_bars,
        "unsound_figures": in_force,
    }
    return {kind: dict(rows.group_by(day).agg("code").rows()) for kind, rows in kinds.items()}


def _notes(doubted: dict[str, dict[date, list[str]]], counts: Coverage) -> Iterator[Note]:
    if missing := counts.listed - counts.with_bar:
        yield Note.of("missing_bars", {"count": missing, "listed": counts.listed}, "info")
    for kind, by_day in doubted.items():
        if codes := sorted(set(by_day.get(counts.date, ()))):
            named = ", ".join(codes[:_CODES_NAMED]) + (", ..." if codes[_CODES_NAMED:] else "")
            yield Note.of(kind, {"count": len(codes), "codes": named})
