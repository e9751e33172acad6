"""`first-pass`."""

from typing import Annotated

import typer

from meigara.cli.common import (
    AnyMarket,
    Yes,
    confirm,
    dollars_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError, MeigaraError

commands = typer.Typer()


@commands.command("first-pass")
def first_pass(
    context: typer.Context,
    market: AnyMarket = None,
    max_usd: Annotated[
        float | None,
        dollars_option("The most that the pass may spend, earlier runs of it included."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the price, and send and write nothing.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Evaluate every passing stock that lacks a current evaluation, at once."""
    from meigara.evaluation.first_pass.limit import limit_of
    from meigara.evaluation.first_pass.page import outcome_page, quote_page
    from meigara.night.first_pass import FirstPass
    from meigara.night.planning import markets_in_use

    workspace = workspace_of(context)
    words, markets = wording_of(workspace), markets_in_use(workspace, market)
    passes = [FirstPass(workspace, each) for each in markets]
    quotes, limit = [each.quote() for each in passes], limit_of(workspace, markets, max_usd)
    show(quote_page(quotes, limit, words))
    if dry_run:
        return typer.echo(words("preview.untouched"))
    if obstacle := next((quote.obstacle for quote in quotes if quote.obstacle), None):
        raise InputError(obstacle)
    if any(quote.waiting.codes and not quote.is_free for quote in quotes):
        confirm(words("first_pass.ask"), yes)
    has_failed = False
    for each in (each for each, quote in zip(passes, quotes, strict=True) if quote.has_work):
        try:
            outcome = each.run(limit)
        except KeyboardInterrupt:
            raise MeigaraError(words("first_pass.stopped")) from None
        show(outcome_page(outcome, words))
        has_failed |= outcome.has_failed
    raise typer.Exit(int(has_failed))
