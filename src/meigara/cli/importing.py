"""`import`, and the commands that mend a wrong one: `forget` and `recompute`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.common import (
    MarketName,
    OneMarket,
    Yes,
    confirm,
    day_option,
    say,
    wording_of,
    workspace_of,
)
from meigara.errors import InputError

if TYPE_CHECKING:
    from meigara.learning.recompute import Corrections
    from meigara.sources.files.cells import DateOrder
    from meigara.sources.files.opening import UserFile
    from meigara.sources.removal import Affected
    from meigara.workspace import Workspace

commands = typer.Typer()


@commands.command("import")
def import_(
    context: typer.Context,
    market: Annotated[
        MarketName | None,
        typer.Option(case_sensitive=False, help="The market. Only --undo can do without."),
    ] = None,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders.")
    ] = None,
    code: Annotated[
        str | None, typer.Option(help="The stock of a price file or filing that does not name it.")
    ] = None,
    filed_on: Annotated[
        date | None, day_option("--filed-on", "The day on which an SEC document was filed.")
    ] = None,
    date_order: Annotated[
        Literal["ymd", "mdy", "dmy"] | None,
        typer.Option(help="How to read a date such as 03/04/2025."),
    ] = None,
    adjusted: Annotated[
        bool | None,
        typer.Option(
            "--adjusted/--as-traded",
            help="Whether prices are adjusted for splits. Default: only a site's are.",
            show_default=False,
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest import.")] = False,
    yes: Yes = False,
) -> None:
    """Load listings, prices, statements, indexes, filings and past evaluations from files."""
    from meigara.sources.files.limits import reserve_only_what_is_used

    reserve_only_what_is_used()
    from meigara.evaluation.imported.reading import files_of_evaluations
    from meigara.notify.loss import announcing_loss
    from meigara.sources import summaries
    from meigara.sources.files.opening import find_files
    from meigara.sources.importing import import_files

    if undo:
        if paths or code is not None or filed_on or date_order or adjusted is not None:
            raise InputError("--undo takes back a whole import. Give it only --market or --yes.")
        return _undo(workspace_of(context), market, yes)
    if not market or not paths:
        missing = "argument 'PATH'" if market else "option '--market' (jp or us)"
        raise InputError(f"Missing {missing}. See `meigara import --help`.")
    workspace = workspace_of(context)
    words, judged = wording_of(workspace), files_of_evaluations(find_files(paths, market))
    # They are read first and stored last, so that a bad file of any kind changes nothing.
    store_evaluations = judged and _read_evaluations(workspace, market, judged, date_order)
    with announcing_loss(workspace, "import", market):
        imported = import_files(
            workspace,
            market,
            paths,
            code=code,
            filed_on=filed_on,
            date_order=date_order,
            is_adjusted=adjusted,
            ask=lambda warning: confirm(words.joined(warning, words("import.all_the_same")), yes),
            without=[file.path for file in judged],
        )
        say(*summaries.of_import(imported, words))
        if store_evaluations:
            say(*store_evaluations())


@commands.command()
def forget(
    context: typer.Context,
    market: OneMarket,
    code: Annotated[str | None, typer.Option(help="One stock. Default: the whole market.")] = None,
    yes: Yes = False,
) -> None:
    """Remove the listings, prices, statements and filings of a market or stock, after a backup."""
    from meigara.evaluation.reader.stored import forget_unfounded
    from meigara.screening.checks import confirmations
    from meigara.sources import summaries, taking_back

    def ask(affected: list[Affected]) -> None:
        title = "taking_back.forgetting_stock" if code else "taking_back.forgetting_market"
        say(words(title, code=code, market=market), *summaries.of_removal(affected, words))
        if workspace.settings.markets[market].source != "files":
            say(words("taking_back.fetched_again", years=workspace.settings.sources.history_years))
        confirm(words("taking_back.forget"), yes)

    workspace = workspace_of(context)
    words, also = wording_of(workspace), (confirmations.forget, forget_unfounded)
    archive = taking_back.forget(workspace, market, code, ask, also)
    say(words("taking_back.forgotten", archive=archive))


@commands.command()
def recompute(context: typer.Context, market: OneMarket, yes: Yes = False) -> None:
    """Compute again the outcomes whose prices were corrected, and record that as a break."""
    from meigara.learning.recompute import UnchangedError, recompute_outcomes
    from meigara.sources.files.findings import some_of

    def ask(found: Corrections) -> None:
        figures = {"count": found.returns, "names": some_of(found.codes, words), "lost": found.lost}
        say(words("taking_back.differing", **figures, first=found.first_day, last=found.last_day))
        say(words("taking_back.what_changes"))
        confirm(words("taking_back.recompute"), yes)

    workspace = workspace_of(context)
    words = wording_of(workspace)
    try:
        archive = recompute_outcomes(workspace, market, ask)
    except UnchangedError as nothing:
        return typer.echo(nothing)
    say(words("taking_back.recomputed", archive=archive))


def _read_evaluations(
    workspace: Workspace, market: MarketName, files: list[UserFile], order: DateOrder | None
) -> Callable[[], list[str]]:
    """Read the files now, and return what stores them."""
    from meigara import clock
    from meigara.evaluation.imported.reading import read_evaluations
    from meigara.evaluation.imported.storing import store_evaluations
    from meigara.evaluation.own_rubric import load_rubric
    from meigara.storage.access import MarketContext, writing

    exchange, rubric = workspace.market(market), load_rubric(workspace.home)
    today = exchange.calendar.local_date(clock.now())
    found = read_evaluations(files, exchange, rubric, today, order, wording_of(workspace))

    def store() -> list[str]:
        with writing(workspace, "import") as opened:
            return store_evaluations(MarketContext(workspace, opened, exchange), found, rubric)

    return store


def _undo(workspace: Workspace, market: MarketName | None, yes: bool) -> None:
    from functools import partial

    from meigara.evaluation.imported import undoing
    from meigara.evaluation.reader.stored import forget_unfounded
    from meigara.sources import summaries, taking_back
    from meigara.storage.access import reading

    words = wording_of(workspace)

    def ask(files: str, into: str, imported_at: datetime, lines: Iterable[str]) -> None:
        when = f"{imported_at.astimezone():%Y-%m-%d %H:%M}"
        say(words("taking_back.undoing", files=files, market=into, when=when), *lines)
        confirm(words("taking_back.undo"), yes)

    def ask_of_data(undo: taking_back.Undo) -> None:
        latest, lines = undo.latest, summaries.of_removal(undo.affected, words)
        ask(latest.files, latest.market, latest.imported_at, lines)

    def ask_of_evaluations(undo: undoing.Undo) -> None:
        counts = {"removed": undo.removed, "restored": undo.restored, "ended": undo.ended}
        lines = (
            "- " + words(f"taking_back.{kind}", count=count, day=undo.end)
            for kind, count in counts.items()
            if count or kind == "removed"
        )
        ask(words("import.table.evaluations"), undo.market, undo.imported_at, lines)

    with reading(workspace) as store:
        is_of_evaluations = undoing.is_latest_import(store, market)
    if is_of_evaluations:
        plan = partial(undoing.plan_undo, workspace, market=market)
        archive = taking_back.agreed(workspace, "undo", plan, ask_of_evaluations, undoing.undo)
    else:
        archive = taking_back.undo_import(workspace, market, ask_of_data, [forget_unfounded])
    say(words("taking_back.undone", archive=archive))
