"""`meigara sync`."""

from __future__ import annotations

from datetime import date
from typing import Annotated

import typer

from meigara.cli.common import (
    MarketName,
    day_option,
    say,
    wording_of,
    workspace_of,
)
from meigara.errors import MeigaraError

commands = typer.Typer()


@commands.command()
def sync(
    context: typer.Context,
    market: Annotated[
        MarketName | None,
        typer.Option(case_sensitive=False, help="One market. Default: each with a live source."),
    ] = None,
    until: Annotated[
        date | None, day_option("--date", "The last day to fetch. Default: the latest.")
    ] = None,
    reload: Annotated[
        bool, typer.Option("--reload", help="Fetch the whole history again.")
    ] = False,
    all_filings: Annotated[
        bool, typer.Option("--all-filings", help="Fetch filings with no limit of time.")
    ] = False,
) -> None:
    """Fetch new data from the market's source. Stop it at any time; the next sync resumes."""
    from meigara import clock
    from meigara.night import filings, wrong_clock
    from meigara.notify.loss import announcing_loss
    from meigara.sources import steps, summaries
    from meigara.sources.marks import forget
    from meigara.storage.access import MarketContext, writing

    workspace, exit_code = workspace_of(context), 0
    markets = steps.live_markets(workspace, market, lambda x: filings.has_regulator(workspace, x))
    with announcing_loss(workspace, "sync", market), writing(workspace, "sync") as store:
        for each in markets:
            if reload:
                forget(store, each.id)
            last = until or each.calendar.latest_closed(clock.now())
            try:
                here = MarketContext(workspace, store, each)
                job = steps.sync(here, last, wrong_clock.recover(here))
                exit_code = max(exit_code, filings.fetch_filings(here, job, to_the_end=all_filings))
            except MeigaraError as error:
                say(f"Error: {each.id}: {error}", err=True)
                exit_code = max(exit_code, error.exit_code)
            else:
                say(*summaries.of_sync(job, wording_of(workspace)))
    raise typer.Exit(exit_code)
