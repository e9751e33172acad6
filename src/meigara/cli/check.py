"""`check` and `confirm`."""

from __future__ import annotations

from datetime import date
from typing import Annotated

import typer

from meigara.cli.common import (
    AnyDay,
    AnyLanguage,
    AnyMarket,
    parse_day,
    say,
    wording_of,
    workspace_of,
)

commands = typer.Typer()


@commands.command()
def check(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    days: Annotated[int, typer.Option(min=1, max=1250, help="Trading days to look at.")] = 250,
    everything: Annotated[bool, typer.Option("--all", help="Shorten no list.")] = False,
    language: AnyLanguage = None,
) -> None:
    """List doubtful data. That is thin or copied days, suspect prices and unsound figures."""
    from meigara.night.planning import markets_in_use
    from meigara.screening.checks.data_check import review
    from meigara.screening.checks.listing import lines
    from meigara.storage.access import MarketContext, reading

    workspace = workspace_of(context, language)
    markets = markets_in_use(workspace, market)
    with reading(workspace) as store:
        for each in map(workspace.market, markets):
            findings = review(MarketContext(workspace, store, each), day, days)
            say(*lines(findings, each, day, wording_of(workspace, each.id), is_whole=everything))


@commands.command()
def confirm(
    context: typer.Context,
    code: Annotated[str, typer.Argument(metavar="CODE", help="The stock.")],
    day: Annotated[date, typer.Argument(metavar="DATE", parser=parse_day, help="From `check`.")],
    market: AnyMarket = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take a confirmation back.")] = False,
) -> None:
    """Accept a suspect close or a doubtful figure as real, so that it is used again."""
    from meigara.screening.checks import confirmations
    from meigara.storage.access import MarketContext, changing
    from meigara.storage.lookup import find_stock

    workspace = workspace_of(context)
    with changing(workspace, "confirm") as store:
        stock = find_stock(workspace, store, market, code)
        place = MarketContext(workspace, store, workspace.market(stock.market))
        words = place.words
        change = confirmations.withdraw if undo else confirmations.confirm
        said = change(place, stock.company.code, day, words)
    typer.echo(said)
