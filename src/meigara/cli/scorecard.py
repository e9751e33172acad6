"""`scorecard` and `gate`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from meigara.cli.common import (
    AnyLanguage,
    AnyMarket,
    MarketName,
    wording_of,
    workspace_of,
)
from meigara.cli.output import save, show

if TYPE_CHECKING:
    from meigara.storage.access import MarketContext
    from meigara.workspace import Workspace

commands = typer.Typer()
_Result = TypeVar("_Result")
_Format = Annotated[
    Literal["text", "json"],
    typer.Option("--format", case_sensitive=False, help="json has an object for each market."),
]


@commands.command()
def scorecard(
    context: typer.Context,
    market: AnyMarket = None,
    horizon: Annotated[Literal[5, 20, 60], typer.Option(help="Trading days of a return.")] = 20,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Where the page goes. Default: data/scorecards."
        ),
    ] = None,
    language: AnyLanguage = None,
    form: _Format = "text",
) -> None:
    """Show whether the scores have predicted anything, and write it as a page with charts."""
    from meigara.learning.scorecard.page import lead_answer, scorecard_page
    from meigara.learning.scorecard.reading import read_scorecard

    workspace = workspace_of(context, language)
    cards = _read_each(
        workspace, market, lambda each: read_scorecard(each, horizon, with_holdings=True)
    )
    pages = [scorecard_page(card, wording_of(workspace, card.market)) for card in cards]
    if form == "json":
        return show(pages, form)
    for card, page in zip(cards, pages, strict=True):
        name = f"scorecard-{card.market}-{card.horizon}d.html"
        path = save(page, (out or workspace.data_dir / "scorecards") / name)
        show(page)
        # By now the first lines have left the screen.
        typer.echo(
            f"\n{lead_answer(card, page.words)}\n{page.words('scorecard.page', path=path)}\n"
        )


@commands.command()
def gate(
    context: typer.Context,
    market: AnyMarket = None,
    track: Annotated[
        Literal["rules", "model"] | None,
        typer.Option(help="Default: the configured one, or the only one with a record."),
    ] = None,
    language: AnyLanguage = None,
    form: _Format = "text",
) -> None:
    """Check whether the learned weights have earned the right to rank. Changes nothing."""
    from meigara.learning.gate.page import gate_page
    from meigara.learning.gate.reading import read_gate
    from meigara.night.verify import verify_day

    workspace = workspace_of(context, language)
    gates = _read_each(workspace, market, lambda each: read_gate(each, verify_day, track))
    show([gate_page(each, wording_of(workspace, each.market)) for each in gates], form)


def _read_each(
    workspace: Workspace, asked: MarketName | None, read: Callable[[MarketContext], _Result]
) -> list[_Result]:
    """`read` for the market asked for, or else for each that has a completed run."""
    from meigara.learning.history import markets_with_runs
    from meigara.storage.access import MarketContext, reading

    with reading(workspace) as store:
        markets = [asked] if asked else markets_with_runs(store)
        return [
            read(MarketContext(workspace, store, workspace.market(market))) for market in markets
        ]
