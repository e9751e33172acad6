"""`meigara relations`."""

from typing import Annotated, Literal

import typer

from meigara.cli.common import AnyMarket, MarketName, console, workspace_of

commands = typer.Typer()
relations = typer.Typer(help="See, confirm or reject competitors and themes.", no_args_is_help=True)
commands.add_typer(relations, name="relations")

Stock = Annotated[str, typer.Argument(help="A code or company name.")]
Other = Annotated[str, typer.Argument(help="The competitor's code or name, or the theme.")]
IsTheme = Annotated[bool, typer.Option("--theme", help="OTHER is a theme.")]


@relations.command()
def show(context: typer.Context, stock: Stock, market: AnyMarket = None) -> None:
    """Show a company's competitors and themes."""
    from meigara import clock
    from meigara.render.wording import Wording
    from meigara.rotation.relations.page import print_relations, read_relations
    from meigara.storage import runs
    from meigara.storage.access import reading
    from meigara.storage.lookup import find_stock

    workspace = workspace_of(context)
    with reading(workspace) as store:
        found = find_stock(workspace, store, market, stock)
        exchange = workspace.market(found.market)
        day = runs.latest_completed(store, found.market) or clock.now().date()
        known = read_relations(store, exchange, workspace.settings, day, found.company.code)
    print_relations(
        console(), known, Wording(workspace.settings.report.language, exchange.currency)
    )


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
    from meigara.render.escaping import plain
    from meigara.storage.access import MarketContext, writing
    from meigara.storage.lookup import find_stock
    from meigara.storage.store import Store

    workspace = workspace_of(context)
    Store.require(workspace.data_dir)
    with writing(workspace, "relations") as store:
        found = find_stock(workspace, store, market, stock)
        market_context = MarketContext(workspace, store, workspace.market(found.market))
        relation = judge(market_context, found.company.code, other, verdict, is_theme=is_theme)
    typer.echo(plain(f"{verdict.capitalize()}: {found.company}, {relation.kind} {relation.name}"))
