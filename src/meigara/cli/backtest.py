"""`backtest`."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from meigara.cli.common import (
    AnyLanguage,
    MarketName,
    TextOrJson,
    day_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import save, show
from meigara.errors import InputError

commands = typer.Typer()


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if str(text).endswith("%") else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no share. Write it as 0.001 or 0.1%.") from None


def _share_option(description: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(parser=_share, metavar="SHARE", help=description)
    return option


@commands.command()
def backtest(
    context: typer.Context,
    formula: Annotated[
        str | None,
        typer.Argument(metavar="[FORMULA | NAME]", help="Default: every passing stock matches."),
    ] = None,
    rank_by: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help="The highest are bought. Default: quant_score."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Stocks to hold. Default: the screen's own, or 20.")
    ] = None,
    every: Annotated[int, typer.Option(help="Trading days between rebalancings.")] = 20,
    cost: Annotated[float, _share_option("Paid on every purchase and sale.")] = 0.001,
    delisting_loss: Annotated[float, _share_option("Lost on a holding that is delisted.")] = 0.0,
    market: Annotated[
        MarketName | None,
        typer.Option(case_sensitive=False, help="Default: the screen's, or the first with prices."),
    ] = None,
    first: Annotated[date | None, day_option("--from", "Default: as early as data allows.")] = None,
    last: Annotated[date | None, day_option("--to", "Default: the latest day.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Where the page goes. Default: data/backtests."
        ),
    ] = None,
    language: AnyLanguage = None,
    form: TextOrJson = "text",
) -> None:
    """Show what a screen would have made, and whether that was luck. Writes a page with charts."""
    from meigara.experiments.backtest.figures import Request
    from meigara.experiments.backtest.page import backtest_page, summary
    from meigara.experiments.backtest.running import run_backtest
    from meigara.screening.screens.screen import FAULTS
    from meigara.storage.access import reading

    workspace = workspace_of(context, language)
    request = Request(formula, rank_by, top, every, cost, market, first, last, delisting_loss)
    try:
        with reading(workspace) as store:
            found = run_backtest(workspace, store, request)
    except FAULTS as fault:
        raise InputError(fault.worded(wording_of(workspace))) from None
    words = wording_of(workspace, found.market)
    page = backtest_page(found, words)
    show(page, form)
    if form == "text" or out:
        name = f"backtest-{found.market}-{found.id[:8]}.html"
        path = save(page, (out or workspace.data_dir / "backtests") / name)
    if form == "text":
        # By now the first lines have left the screen.
        typer.echo(f"\n{summary(found, words)}\n{words('backtest.page', path=path)}")
