"""Options and output that the commands share.

Command modules import nothing but typer at the top, so that their `--help` answers at once.
"""

from __future__ import annotations

import math
import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.errors import InputError, MeigaraError

if TYPE_CHECKING:
    from meigara.render.wording import Wording
    from meigara.workspace import Workspace

MarketName = Literal["jp", "us"]
LanguageName = Literal["en", "ja"]
_YEARS = range(1950, 2100)


def parse_day(text: str) -> date:
    """A date as typed on the command line."""
    try:
        day = date.fromisoformat(text.replace("/", "-"))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as 2026-02-13.") from None
    if day.year not in _YEARS:
        raise typer.BadParameter(f"{text} is not between {_YEARS[0]} and {_YEARS[-1]}.")
    return day


def day_option(name: str, description: str) -> typer.models.OptionInfo:
    """An option that takes a date."""
    option: typer.models.OptionInfo = typer.Option(
        name, parser=parse_day, metavar="YYYY-MM-DD", help=description
    )
    return option


def dollars_option(description: str) -> typer.models.OptionInfo:
    """`--max-usd`."""

    def finite(amount: float | None) -> float | None:
        if amount is not None and not math.isfinite(amount):
            raise InputError("--max-usd must be an amount of dollars, such as 5.")
        return amount

    option: typer.models.OptionInfo = typer.Option(min=0, callback=finite, help=description)
    return option


OneMarket = Annotated[
    MarketName, typer.Option("--market", case_sensitive=False, help="The market.")
]
AnyMarket = Annotated[
    MarketName | None,
    typer.Option("--market", case_sensitive=False, help="One market. Default: each that has data."),
]
AnyDay = Annotated[date | None, day_option("--date", "The trading day. Default: the latest.")]
AnyLanguage = Annotated[LanguageName | None, typer.Option(help="Default: report.language.")]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", case_sensitive=False)]
TextCsvOrJson = Annotated[
    Literal["text", "csv", "json"], typer.Option("--format", case_sensitive=False)
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask. A script needs this.")]


def at_terminal() -> bool:
    """Whether an answer would be typed, and not come from a pipe or a file."""
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, yes: bool) -> None:
    """Return only if `--yes` was given, or the answer at a terminal is yes."""
    if yes:
        return
    if not at_terminal():
        raise InputError(
            f"{question} Nothing was changed. Answer at a terminal, or add --yes to go ahead."
        )
    if not typer.confirm(question):
        raise MeigaraError("The answer was no, so nothing was changed.")


def workspace_of(context: typer.Context, language: LanguageName | None = None) -> Workspace:
    """The workspace that `--home` names, with any `--language` as its `report.language`."""
    from meigara.workspace import Workspace

    return Workspace.load(context.obj, {"report": {"language": language}} if language else None)


def wording_of(workspace: Workspace, market: MarketName | None = None) -> Wording:
    """The reader's language, with a market's currency or else the dollars that models cost."""
    from meigara.render.wording import Wording

    currency = workspace.market(market).currency if market else "USD"
    return Wording(workspace.settings.report.language, currency)


def say(*lines: str, err: bool = False) -> None:
    """Print lines that may hold outside text, without anything that a terminal would obey."""
    from meigara.render.escaping import printable

    for line in lines:
        typer.echo(printable(line), err=err)
