"""`import`, and the commands that mend a wrong one: `forget` and `recompute`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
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
    workspace_of,
)
from meigara.errors import InputError

if TYPE_CHECKING:
    from meigara.learning.recompute import Corrections
    from meigara.sources.files.cells import DateOrder
    from meigara.sources.files.opening import UserFile
    from meigara.sources.importing import Imported
    from meigara.sources.removal import Affected
    from meigara.sources.taking_back import Undo
    from meigara.workspace import Workspace

commands = typer.Typer()
_WHAT_STAYS = (
    "Completed nights, evaluations and the watchlist stay. Once the prices are right, "
    "`meigara recompute` mends the outcomes."
)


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
    from meigara.sources.files.opening import SUFFIXES, find_files
    from meigara.sources.filings import importing as filings
    from meigara.sources.importing import import_files, stored_code

    if undo:
        if paths or code is not None or filed_on or date_order or adjusted is not None:
            raise InputError("--undo takes back a whole import. Give it only --market or --yes.")
        return _undo(workspace_of(context), market, yes)
    if not market or not paths:
        missing = "argument 'PATH'" if market else "option '--market' (jp or us)"
        raise InputError(f"Missing {missing}. See `meigara import --help`.")
    workspace, lines = workspace_of(context), list[str]()
    files = find_files(paths, market)
    # A web page that lies among the tables of a folder is no filing, unless one was announced.
    reads_pages = filed_on or not any(file.suffix in SUFFIXES for file in files)
    documents = dict.fromkeys(
        file.path
        for file in files
        if filings.is_filing(file.path, market)
        and (reads_pages or file.is_named or file.suffix not in filings.HTML)
    )
    judged = files_of_evaluations(files)
    taken = {*documents, *(file.path for file in judged)}
    rest = (file for file in files if file.path not in taken)
    has_tables = not taken or any(file.is_named or file.suffix in SUFFIXES for file in rest)
    if filed_on and not documents:
        raise InputError("--filed-on dates a filing, and none of these files is one.")
    # These are read first and stored last, so that a bad file of any kind changes nothing.
    store_evaluations = judged and _read_evaluations(workspace, market, judged, date_order)
    found = documents and filings.read_filings(
        list(documents), market, stored_code(code, market), filed_on
    )
    has_changed_tables = False
    with announcing_loss(workspace, "import", market):
        if has_tables:
            imported = import_files(
                workspace,
                market,
                paths,
                code=code,
                date_order=date_order,
                is_adjusted=adjusted,
                ask=lambda warning: confirm(f"{warning} Import it all the same?", yes),
                without=taken,
            )
            lines += _account(imported)
            has_changed_tables = any(x.added or x.changed for x in imported.stored.values())
        if found:
            lines += filings.store_filings(
                workspace, market, found, is_alone=not has_changed_tables
            )
        if store_evaluations:
            lines += store_evaluations()
    say(*lines)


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
    from meigara.sources import taking_back

    def ask(affected: list[Affected]) -> None:
        subject = f"{code} of market {market}" if code else f"all of market {market}"
        say(f"Forgetting {subject}:", *map(_what_goes, affected), _WHAT_STAYS)
        if workspace.settings.markets[market].source != "files":
            years = workspace.settings.sources.history_years
            typer.echo(f"The next sync or night fetches it again, {years} years back.")
        confirm("Forget it?", yes)

    workspace = workspace_of(context)
    also = (confirmations.forget, forget_unfounded)
    archive = taking_back.forget(workspace, market, code, ask, also)
    say(f"Forgotten. The backup from before is {archive}")


@commands.command()
def recompute(context: typer.Context, market: OneMarket, yes: Yes = False) -> None:
    """Compute again the outcomes whose prices were corrected, and record that as a break."""
    from meigara.learning.recompute import UnchangedError, recompute_outcomes
    from meigara.sources.files.findings import some_of

    def ask(found: Corrections) -> None:
        typer.echo(
            f"Returns that differ with today's prices: {found.returns:,}, of "
            f"{some_of(found.codes)}, scored from {found.first_day} to {found.last_day}. "
            f"Of those, left without a price: {found.lost:,}.\n"
            "Those days' excess returns and ICs change, and the scorecard shows a break. "
            "Scores and learned weights stay."
        )
        confirm("Recompute them?", yes)

    try:
        archive = recompute_outcomes(workspace_of(context), market, ask)
    except UnchangedError as nothing:
        return typer.echo(nothing)
    say(f"Recomputed. The backup from before is {archive}")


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
    found = read_evaluations(files, exchange, rubric, today, order)

    def store() -> list[str]:
        with writing(workspace, "import") as opened:
            return store_evaluations(MarketContext(workspace, opened, exchange), found, rubric)

    return store


def _undo_evaluations(workspace: Workspace, market: MarketName | None, yes: bool) -> Path:
    from functools import partial

    from meigara.evaluation.imported import undoing
    from meigara.sources.taking_back import agreed

    def ask(undo: undoing.Undo) -> None:
        when = f"{undo.imported_at.astimezone():%Y-%m-%d %H:%M}"
        typer.echo(f"Undoing the import of evaluations into {undo.market}, on {when}:")
        typer.echo(f"- {undo.removed:,} removed")
        if undo.restored:
            typer.echo(f"- {undo.restored:,} put back as before")
        if undo.ended:
            typer.echo(f"- {undo.ended:,} have ranked, so they stay and expire on {undo.end}")
        confirm("Undo it?", yes)

    plan = partial(undoing.plan_undo, workspace, market=market)
    return agreed(workspace, "undo", plan, ask, undoing.undo)


def _undo(workspace: Workspace, market: MarketName | None, yes: bool) -> None:
    from meigara.evaluation.imported.undoing import is_latest_import
    from meigara.evaluation.reader.stored import forget_unfounded
    from meigara.sources.taking_back import undo_import
    from meigara.storage.access import reading

    def ask(undo: Undo) -> None:
        latest = undo.latest
        when = f"{latest.imported_at.astimezone():%Y-%m-%d %H:%M}"
        title = f"Undoing the import of {latest.files} into {latest.market}, on {when}:"
        say(title, *map(_what_goes, undo.affected), _WHAT_STAYS)
        confirm("Undo it?", yes)

    with reading(workspace) as store:
        is_of_evaluations = is_latest_import(store, market)
    if is_of_evaluations:
        archive = _undo_evaluations(workspace, market, yes)
    else:
        archive = undo_import(workspace, market, ask, [forget_unfounded])
    say(f"Undone. The backup from before is {archive}")


def _what_goes(rows: Affected) -> str:
    restored = f", {rows.restored:,} put back as before" if rows.restored else ""
    one, many = ("index", "indexes") if rows.table == "indexes" else ("stock", "stocks")
    stocks = f"{rows.stocks:,} {many if rows.stocks > 1 else one}"
    span = f", {rows.first} to {rows.last}" if rows.first else ""
    return f"- {rows.table}: {rows.removed:,} removed{restored} ({stocks}{span})"


def _account(imported: Imported) -> Iterator[str]:
    from meigara.sources.files.findings import some_of
    from meigara.sources.market_data import Upserted

    yield from (f"Read {table} from {some_of(files)}" for table, files in imported.sources.items())
    yield from (f"Left out: {reason}" for reason in imported.skipped_files)
    yield from (f"Note: {note}" for note in imported.notes)
    for table in dict.fromkeys([*imported.stored, *(table for table, _ in imported.left_out)]):
        stored = imported.stored.get(table, Upserted())
        reasons = {why: count for (of, why), count in imported.left_out.items() if of == table}
        changed = f" ({stored.changed:,} changed)" if stored.replaced else ""
        yield (
            f"{table}: {stored.added:,} added, {stored.replaced:,} replaced{changed}, "
            f"{sum(reasons.values()):,} left out"
        )
        yield from (f"- {why}: {count:,}" for why, count in reasons.items())
