"""`review`."""

import json
from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated

import typer

from meigara.cli.common import (
    AnyMarket,
    TextOrJson,
    say,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import MeigaraError

commands = typer.Typer()


@commands.command()
def review(
    context: typer.Context,
    stock: Annotated[str, typer.Argument(metavar="CODE", help="A code or company name.")],
    ask: Annotated[str, typer.Option(metavar="QUESTION", help="Your own question about it.")] = "",
    market: AnyMarket = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the cost, and send and write nothing.")
    ] = False,
    form: TextOrJson = "text",
) -> None:
    """Have a one-page note written on a company, from its filings, figures, peers and price."""
    from meigara import clock
    from meigara.evaluation.messages import Setback
    from meigara.evaluation.notes import asking
    from meigara.night.night import open_in_turn
    from meigara.pages.company.note import note_page
    from meigara.pages.stored_day import StoredDay
    from meigara.storage.access import MarketContext, reading
    from meigara.storage.lookup import find_stock

    def tell(key: str, **figures: object) -> None:
        say(words(key, **figures), err=form == "json")

    def without_note(why: str, **figures: object) -> None:
        if form == "json":
            typer.echo(json.dumps({"code": code, "no_note": why, "spent_usd": 0} | figures))

    workspace = workspace_of(context)
    with reading(workspace) as store:
        found = find_stock(workspace, store, market, stock)
        here = MarketContext(workspace, store, workspace.market(found.market))
        code, today = found.company.code, StoredDay.of(store, here.market, workspace.settings)
        plan, day = asking.plan(here, today.day, code, ask), today.day
        name = f"{code} {today.names.get(code) or ''}".strip()
    words, calendar = wording_of(workspace, found.market), here.market.calendar
    if isinstance(plan, str):
        tell(f"notes.{plan}", code=code, day=day)
        return without_note(plan)
    if (behind := calendar.days_between(day, calendar.latest_closed(clock.now()))) > 1:
        tell("notes.behind", count=behind)
    if plan.found:
        show(note_page(plan.found, name, words), form)
        return tell("notes.found")
    tell("notes.will_read", stock=name, day=day, count=len(plan.brief.texts))
    tell("notes.price", likely=plan.likely_usd, most=plan.max_usd, left=plan.left_usd)
    if dry_run:
        tell("preview.untouched")
        return without_note("dry_run", likely_usd=plan.likely_usd, max_usd=plan.max_usd)
    with ExitStack() as stack:
        store = open_in_turn(stack, workspace, "review")
        result, spent = asking.write(replace(here, store=store), plan)
    if isinstance(result, Setback):
        why = words("notes.failed", cause=result.message.rstrip("."))
        raise MeigaraError(words.joined(why, words("notes.spent", usd=spent)))
    typer.echo(nl=form == "text")
    show(note_page(result, name, words, spent), form)
    tell("notes.spent", usd=spent)
