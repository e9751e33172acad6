"""`meigara screen`."""

import json
from typing import Annotated

import typer

from meigara.cli.common import (
    AnyDay,
    AnyLanguage,
    AnyMarket,
    TextCsvOrJson,
    say,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError

commands = typer.Typer()


@commands.command()
def screen(
    context: typer.Context,
    formula: Annotated[
        str | None,
        typer.Argument(
            metavar="[FORMULA | NAME]",
            help='Such as "pbr < 1 and roe > 8%", or a saved screen. Default: all passing stocks.',
        ),
    ] = None,
    rank_by: Annotated[
        str | None, typer.Option(metavar="FORMULA", help="The highest first. Default: quant_score.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Only so many. Default: all.")] = None,
    market: AnyMarket = None,
    day: AnyDay = None,
    form: TextCsvOrJson = "text",
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep it in meigara.toml, for the report.")
    ] = None,
    digest: Annotated[
        bool | None,
        typer.Option("--digest/--no-digest", help="With --save: tell its changes in the digest."),
    ] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="List the saved screens and the examples instead.")
    ] = False,
    names: Annotated[
        bool, typer.Option("--names", help="List the names that a formula may use instead.")
    ] = False,
    language: AnyLanguage = None,
) -> None:
    """List the stocks that match a formula."""
    from meigara.pages.origins import origins_of
    from meigara.rotation.nights import stored_nights
    from meigara.screening.screens.page import names_page, screen_page, screens_page
    from meigara.screening.screens.result import run_screen
    from meigara.screening.screens.screen import FAULTS, find_screen
    from meigara.screening.screens.sentences import screen_hints
    from meigara.settings.markets import MARKET_IDS
    from meigara.sources.market_data import has_prices
    from meigara.storage.access import MarketContext, reading

    workspace = workspace_of(context, language)
    settings, words = workspace.settings, wording_of(workspace)
    if listing or names:
        return show((screens_page if listing else names_page)(settings, words), form)
    if digest is not None and save is None:
        raise InputError("--digest is a setting of a saved screen. Add --save NAME.")

    def remark(*sentences: str | None) -> None:
        say(words.joined(*sentences), err=True)

    try:
        chosen = find_screen(settings, formula, rank_by, top)
        pages, refusals = {}, {}
        with reading(workspace) as store:
            named = [each for each in MARKET_IDS if each == (market or chosen.market)]
            priced = [each for each in MARKET_IDS if has_prices(store, each)]
            for each in named or priced or MARKET_IDS[:1]:
                place = MarketContext(workspace, store, workspace.market(each))
                try:
                    result = run_screen(place, chosen, day, stored_nights(place))
                except FAULTS as refusal:
                    refusals[each] = refusal
                else:
                    own = wording_of(workspace, each)
                    pages[each] = screen_page(result, own, origins=origins_of(place, result))
        if not pages:
            raise next(iter(refusals.values()))
        if save is not None:
            from meigara.screening.screens.saving import save_screen

            saved = save_screen(workspace, save, chosen, market, digest=digest)
    except FAULTS as fault:
        raise InputError(fault.worded(words)) from None

    show(list(pages.values()), form)
    for each, why in refusals.items():
        remark(f"{each}: {why.worded(words)}")
    if form != "text" and (hints := screen_hints(chosen, words)):
        remark(*hints)
    if save is not None:
        old = json.dumps(saved.replaced, ensure_ascii=False, default=str)
        replaced = words("screen.replaced", table=old) if saved.replaced else None
        remark(words("screen.saved", name=saved.name), replaced)
