"""`meigara relations`."""

from typing import Annotated, Literal

import typer

from meigara.cli.common import (
    AnyMarket,
    MarketName,
    say,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show as show_pages

commands = typer.Typer()
relations = typer.Typer(help="See, confirm or reject competitors and themes.", no_args_is_help=True)
commands.add_typer(relations, name="relations")

Stock = Annotated[str, typer.Argument(help="A code or company name.")]
Other = Annotated[str, typer.Argument(help="The competitor's code or name, or the theme.")]
IsTheme = Annotated[bool, typer.Option("--theme", help="OTHER is a theme.")]


@relations.command()
def show(
    context: typer.Context,
    stock: Annotated[str, typer.Argument(help="A code, a company name or a theme.")],
    market: AnyMarket = None,
) -> None:
    """Show a company's competitors and themes, or a theme's companies."""
    from meigara import clock
    from meigara.rotation.relations.page import Network, read_network, relations_page, theme_page
    from meigara.storage import lookup, runs
    from meigara.storage.access import reading

    workspace = workspace_of(context)
    words = wording_of(workspace)
    with reading(workspace) as store:

        def network(market: MarketName) -> Network:
            day = runs.latest_completed(store, market) or clock.now().date()
            return read_network(store, workspace.market(market), workspace.settings, day)

        among = lookup.directories(workspace, store, market)
        if stock.strip() and not lookup.matches(among, stock):
            networks = [network(each.market) for each in among if each.companies]
            if pages := [theme_page(each, stock, words) for each in networks if each.themes(stock)]:
                return show_pages(pages)
        found = lookup.require(among, stock)
        show_pages(relations_page(network(found.market), found.company.code, words))


@relations.command()
def confirm(
    context: typer.Context,
    stock: Stock,
    other: Other,
    theme: IsTheme = False,
    market: AnyMarket = None,
) -> None:
    """Make a relation count, whatever later evaluations say."""
    _judge(context, market, stock, other, theme, "confirmed")


@relations.command()
def reject(
    context: typer.Context,
    stock: Stock,
    other: Other,
    theme: IsTheme = False,
    market: AnyMarket = None,
) -> None:
    """Stop a relation from counting, whatever later evaluations say."""
    _judge(context, market, stock, other, theme, "rejected")


def _judge(
    context: typer.Context,
    market: MarketName | None,
    stock: str,
    other: str,
    is_theme: bool,
    verdict: Literal["confirmed", "rejected"],
) -> None:
    from meigara.evaluation.linking import judge
    from meigara.storage.access import MarketContext, changing
    from meigara.storage.lookup import find_stock

    workspace = workspace_of(context)
    with changing(workspace, "relations") as store:
        found = find_stock(workspace, store, market, stock)
        market_context = MarketContext(workspace, store, workspace.market(found.market))
        relation = judge(market_context, found.company.code, other, verdict, is_theme=is_theme)
    words = wording_of(workspace)
    kind = words.label("relations.kind", relation.kind).lower()
    say(words(f"relations.judged.{verdict}", company=found.company, kind=kind, name=relation.name))
