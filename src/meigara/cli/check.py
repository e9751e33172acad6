"""`check` and `confirm`."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import AnyDay, AnyMarket, parse_day, workspace_of
from meigara.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    import polars as pl

    from meigara.market.exchange import Market
    from meigara.screening.checks.data_check import DataFaults

commands = typer.Typer()

_LINES = 20


@commands.command()
def check(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    days: Annotated[int, typer.Option(min=1, max=1250, help="Trading days to look at.")] = 250,
    everything: Annotated[bool, typer.Option("--all", help="Shorten no list.")] = False,
) -> None:
    """List doubtful data. That is thin or copied days, suspect prices and unsound figures."""
    from meigara.night.planning import markets_in_use
    from meigara.render.escaping import plain
    from meigara.screening.checks.data_check import review
    from meigara.storage.access import MarketContext, reading

    workspace = workspace_of(context)
    markets = markets_in_use(workspace, market)
    with reading(workspace) as store:
        for each in map(workspace.market, markets):
            findings = review(MarketContext(workspace, store, each), day, days)
            if findings is None:
                typer.echo(f"{each.id}: no prices up to {day or 'today'}. Import or sync some.")
                continue
            typer.echo(_headline(findings, each, is_latest=day is None))
            found = {title: lines for title, lines in _doubts(findings, each).items() if lines}
            for title, lines in found.items():
                typer.echo(f"\n{title}: {len(lines):,}")
                for line in lines if everything else _shortened(lines):
                    typer.echo(f"  {plain(line)}")
            typer.echo("" if found else "Nothing doubtful.")


@commands.command()
def confirm(
    context: typer.Context,
    code: Annotated[str, typer.Argument(metavar="CODE", help="The stock.")],
    day: Annotated[date, typer.Argument(metavar="DATE", parser=parse_day, help="From `check`.")],
    market: AnyMarket = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take a confirmation back.")] = False,
) -> None:
    """Accept a suspect close or a doubtful figure as real, so that it is used again."""
    from meigara.screening.checks import confirmations, data_check
    from meigara.storage.access import MarketContext, writing
    from meigara.storage.lookup import find_stock
    from meigara.storage.store import Store

    workspace = workspace_of(context)
    Store.require(workspace.data_dir)
    with writing(workspace, "confirm") as store:
        stock = find_stock(workspace, store, market, code)
        market_context = MarketContext(workspace, store, workspace.market(stock.market))
        code = stock.company.code
        named = []
        if not undo:
            named = data_check.confirm(market_context, code, day)
        elif not confirmations.remove(store, stock.market, code, day):
            raise InputError(f"No close of {code} on {day} is confirmed, nor a figure. Check both.")
    what = " and ".join(named) or "the data"
    typer.echo(
        f"{'Withdrew the confirmation of' if undo else 'Confirmed'} {what} of {code} on {day}. "
        "It counts from the next run; `meigara run --force` runs the latest day again."
    )


def _headline(findings: DataFaults, market: Market, *, is_latest: bool) -> str:
    from meigara import clock

    first, last = findings.coverage[0], findings.coverage[-1]
    headline = (
        f"{market.id}, {first.date} to {last.date}: on the last day {last.with_bar:,} of "
        f"{last.listed:,} listed stocks have a price."
    )
    closed = market.calendar.latest_closed(clock.now())
    if is_latest and last.date < closed:
        headline += f"\nThe prices are stale: the market last closed on {closed}."
    return headline


def _doubts(findings: DataFaults, market: Market) -> dict[str, list[str]]:
    """Each kind of doubt, with its cases newest first."""
    from meigara.screening.checks.findings import IS_UNSOUND

    days, figures = findings.coverage[::-1], findings.figures
    impossible = findings.impossible_bars.sort("date", descending=True, maintain_order=True)
    return {
        "Days that cannot be ranked": list(_thin_days(findings, market)),
        f"Listed stocks with no price on {days[0].date}": findings.missing_codes,
        "Suspect prices (import the right close or split, or `meigara confirm CODE DATE`)": list(
            _suspects(findings, market)
        ),
        "Impossible bars (still used; import the right ones)": [
            f"{code} {day}: {fault}" for code, day, fault in impossible.iter_rows()
        ],
        "Unsound figures (not used; import the right ones, or `meigara confirm CODE DATE`)": list(
            _figures(figures.filter(IS_UNSOUND), market)
        ),
        "Lesser doubts (still used, and shown with the stock)": list(
            _figures(figures.remove(IS_UNSOUND), market)
        ),
    }


def _thin_days(findings: DataFaults, market: Market) -> Iterator[str]:
    """The newest with its reason and mend, and the others in short."""
    thin = [(day, fault) for day in findings.coverage[::-1] if (fault := day.fault(market))]
    yield from (fault for _, fault in thin[:1])
    for day, _ in thin[1:]:
        usable = f"{day.believed:,} of {day.listed:,} listed stocks have a usable close"
        yield f"{day.date}: {'its prices repeat the day before' if day.is_repeated else usable}"


def _suspects(findings: DataFaults, market: Market) -> Iterator[str]:
    from meigara.screening.checks.faults import suspect_spells

    spells = suspect_spells(findings.suspect_closes, market.calendar)
    spells = spells.sort("date", descending=True, maintain_order=True)
    for code, day, close, move, days in spells.iter_rows():
        lasting = f"; suspect for {days} days" if days > 1 else ""
        yield f"{code} {day}: close {close:,.10g} is {_times(move)} the last accepted{lasting}"


def _figures(figures: pl.DataFrame, market: Market) -> Iterator[str]:
    """A line for each run of findings, those that still hold first."""
    import polars as pl

    from meigara.render.wording import ENGLISH
    from meigara.screening.checks.doubts import sentence

    spells = (
        figures.sort("since")
        .group_by("code", "kind", "item", "date")
        .agg(pl.col("period_end", "multiple", "earlier_from").first(), pl.last("until"))
        .sort("until", "date", "code", "kind", descending=[True, True, False, False])
    )
    for found in spells.iter_rows(named=True):
        day, until = found["date"], found["until"]
        said = [f"{found['code']}{f' {day}' if day else ''}:", sentence(found, ENGLISH)]
        if until:
            said.append(f"That ends on {until}.")
        if found["kind"] == "share_jump":
            days = f"{found['earlier_from']} to {market.calendar.shift(day, -1)}"
            said.append(f"If the earlier count is the wrong one, so are the ratios of {days}.")
        yield " ".join(said)


def _times(multiple: float) -> str:
    return f"{multiple:,.0f} times" if multiple >= 100 else f"{multiple:.3g} times"


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _LINES
    return [*lines[:_LINES], f"and {more:,} more (--all lists them)"] if more > 1 else lines
