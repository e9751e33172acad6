"""`scorecard` and `gate`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from meigara.cli.common import AnyMarket, MarketName, console, workspace_of
from meigara.errors import InputError

if TYPE_CHECKING:
    from meigara.learning.scorecard.figures import Scorecard
    from meigara.render.wording import Wording
    from meigara.storage.access import MarketContext
    from meigara.workspace import Workspace

commands = typer.Typer()
_Result = TypeVar("_Result")
_Language = Annotated[Literal["en", "ja"] | None, typer.Option(help="Default: report.language.")]
_Format = Annotated[
    Literal["text", "json"],
    typer.Option("--format", help="json is an array with an object for each market."),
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
    language: _Language = None,
    form: _Format = "text",
) -> None:
    """Show whether the scores have predicted anything, and write it as a page with charts."""
    from meigara.learning.scorecard.page import print_scorecard
    from meigara.learning.scorecard.reading import read_scorecard

    workspace = workspace_of(context)
    cards = _read_each(workspace, market, lambda each: read_scorecard(each, horizon))
    if form == "json":
        return _print_json(cards)
    for card in cards:
        words = _wording(workspace, card.market, language)
        page = _write_page(out or workspace.data_dir / "scorecards", card, words)
        print_scorecard(console(), card, words)
        typer.echo(f"\n{words('scorecard.page', path=page)}\n")


@commands.command()
def gate(
    context: typer.Context,
    market: AnyMarket = None,
    track: Annotated[
        Literal["rules", "model"] | None,
        typer.Option(help="Default: the configured one, or the only one with a record."),
    ] = None,
    language: _Language = None,
    form: _Format = "text",
) -> None:
    """Check whether the learned weights have earned the right to rank. Changes nothing."""
    from meigara.learning.gate.reading import read_gate
    from meigara.learning.scorecard.page import print_gate
    from meigara.night.verify import verify_day

    workspace = workspace_of(context)
    gates = _read_each(workspace, market, lambda each: read_gate(each, verify_day, track))
    if form == "json":
        return _print_json(gates)
    for each in gates:
        print_gate(console(), each, _wording(workspace, each.market, language))
        typer.echo()


def _read_each(
    workspace: Workspace, asked: MarketName | None, read: Callable[[MarketContext], _Result]
) -> list[_Result]:
    """`read` for the market asked for, or else for each that has a completed run."""
    from meigara.learning.scorecard.reading import markets_with_runs
    from meigara.storage.access import MarketContext, reading

    with reading(workspace) as store:
        markets = [asked] if asked else markets_with_runs(store)
        return [
            read(MarketContext(workspace, store, workspace.market(market))) for market in markets
        ]


def _wording(
    workspace: Workspace, market: MarketName, language: Literal["en", "ja"] | None
) -> Wording:
    from meigara.render.wording import Wording

    return Wording(
        language or workspace.settings.report.language, workspace.market(market).currency
    )


def _print_json(results: object) -> None:
    from pydantic_core import to_json

    typer.echo(to_json(results, indent=2, ensure_ascii=True))


def _write_page(folder: Path, card: Scorecard, words: Wording) -> Path:
    from meigara.learning.scorecard.page import scorecard_page

    path = folder.expanduser().resolve() / f"scorecard-{card.market}-{card.horizon}d.html"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(scorecard_page(card, words), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror}. Name another folder with --out."
        ) from error
    return path
