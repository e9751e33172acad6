"""What `check` prints."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from meigara import clock
from meigara.market.exchange import Market
from meigara.render.escaping import plain
from meigara.render.wording import Wording
from meigara.screening.checks.data_check import DataFaults
from meigara.screening.checks.doubts import sentence
from meigara.screening.checks.faults import suspect_spells
from meigara.screening.checks.findings import IS_UNSOUND

_LINES = 20


def lines(
    findings: DataFaults | None, market: Market, day: date | None, words: Wording, *, is_whole: bool
) -> Iterator[str]:
    """A market's findings up to the `day` asked for, under a heading for each kind."""
    if findings is None:
        yield words("check.no_prices", market=market.id, day=day or words("check.today"))
        return
    first, last = findings.coverage[0], findings.coverage[-1]
    counts = {"count": last.with_bar, "listed": last.listed}
    yield words("check.headline", market=market.id, first=first.date, last=last.date, **counts)
    if day is None and last.date < (closed := market.calendar.latest_closed(clock.now())):
        yield words("check.stale", day=closed)
    found = {kind: cases for kind, cases in _cases(findings, market, words).items() if cases}
    for kind, cases in found.items():
        yield from ("", f"{words(f'check.title.{kind}', day=last.date)}: {len(cases):,}")
        if not is_whole and (more := len(cases) - _LINES) > 1:
            cases[_LINES:] = [words("check.more", count=more)]
        yield from (f"  {plain(case)}" for case in cases)
    yield "" if found else words("check.nothing")


def _cases(findings: DataFaults, market: Market, words: Wording) -> dict[str, list[str]]:
    """Each kind of doubt, with its cases newest first."""
    impossible = findings.impossible_bars.sort("date", descending=True, maintain_order=True)
    return {
        "thin": list(_thin_days(findings, market, words)),
        "missing": list(findings.missing_codes),
        "suspect": list(_suspects(findings, market, words)),
        "impossible": [
            f"{code} {day}: {words(f'check.bar.{fault}')}"
            for code, day, fault in impossible.iter_rows()
        ],
        "unsound": list(_figures(findings.figures.filter(IS_UNSOUND), market, words)),
        "lesser": list(_figures(findings.figures.remove(IS_UNSOUND), market, words)),
    }


def _thin_days(findings: DataFaults, market: Market, words: Wording) -> Iterator[str]:
    """The newest with its reason and mend, and the others in short."""
    thin = [(day, note) for day in findings.coverage[::-1] if (note := day.fault_note(market))]
    yield from (words(f"note.{note.kind}", **note.figures) for _, note in thin[:1])
    for day, _ in thin[1:]:
        key = "check.repeated" if day.is_repeated else "check.usable"
        yield f"{day.date}: {words(key, count=day.believed, listed=day.listed)}"


def _suspects(findings: DataFaults, market: Market, words: Wording) -> Iterator[str]:
    spells = suspect_spells(findings.suspect_closes, market.calendar)
    spells = spells.sort("date", descending=True, maintain_order=True)
    for code, day, close, move, days in spells.iter_rows():
        factor = f"{move:,.0f}" if move >= 100 else f"{move:.3g}"
        said = words("check.suspect", close=f"{close:,.10g}", factor=factor)
        yield f"{code} {day}: {said}{words('check.lasting', days=days) if days > 1 else ''}"


def _figures(figures: pl.DataFrame, market: Market, words: Wording) -> Iterator[str]:
    """A line for each run of findings, those that still hold first."""
    spells = (
        figures.sort("since")
        .group_by("code", "kind", "item", "date")
        .agg(pl.col("period_end", "multiple", "earlier_from").first(), pl.last("until"))
        .sort("until", "date", "code", "kind", descending=[True, True, False, False])
    )
    for found in spells.iter_rows(named=True):
        day, until = found["date"], found["until"]
        said = [sentence(found, words), words("check.ends", day=until) if until else ""]
        if found["kind"] == "share_jump":
            first, last = found["earlier_from"], market.calendar.shift(day, -1)
            said.append(words("check.earlier", first=first, last=last))
        yield f"{found['code']}{f' {day}' if day else ''}: {words.joined(*said)}"
