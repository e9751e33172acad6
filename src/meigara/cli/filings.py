"""`filings`."""

from __future__ import annotations

from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.common import (
    AnyMarket,
    MarketName,
    TextOrJson,
    day_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError

if TYPE_CHECKING:
    from polars import DataFrame

    from meigara.market.names import Directory
    from meigara.storage.store import Store
    from meigara.workspace import Workspace

commands = typer.Typer()
SectionName = Literal[
    "business", "risks", "mdna", "policy", "segments",
    "customers", "dividends", "shareholdings", "going_concern", "other",
]  # fmt: skip


@commands.command()
def filings(
    context: typer.Context,
    stock: Annotated[str | None, typer.Argument(metavar="[CODE]", help="A code or a name.")] = None,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Find the companies that mention these.")
    ] = None,
    market: AnyMarket = None,
    day: Annotated[
        date | None, day_option("--date", "Only what was filed by then. Default: everything.")
    ] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="What changed since the report before.")
    ] = False,
    section: Annotated[
        SectionName | None,
        typer.Option(case_sensitive=False, metavar="NAME", help="One section, such as risks."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many companies a search gives.")] = 30,
    form: TextOrJson = "text",
) -> None:
    """Read a company's filings, see what changed in them, or search them all."""
    from meigara import clock
    from meigara.filings import page
    from meigara.filings.as_of import FilingsAsOf
    from meigara.filings.changes import COMPARED
    from meigara.filings.company import company_filings
    from meigara.filings.search import search as searched
    from meigara.render.names import display_names
    from meigara.settings.markets import MARKET_IDS
    from meigara.storage import lookup
    from meigara.storage.access import reading

    if (stock is None) == (search is None) or (changes and not stock):
        raise InputError("Give either a stock's code, or --search WORDS without --changes.")
    # Tomorrow, since Tokyo's date is ahead of the clock's.
    workspace, day = workspace_of(context), day or clock.now().date() + timedelta(days=1)
    words = wording_of(workspace)
    language, markets = words.language, [market] if market else MARKET_IDS
    with reading(workspace) as store:
        if search is not None:
            found = [searched(FilingsAsOf(store, x, day), search, section, top) for x in markets]
            names: dict[tuple[str, str], str] = {
                (x, code): name
                for x in {hit.filing.market for result in found for hit in result.hits}
                for code, name in display_names(_listings(workspace, store, x), language).items()
            }
            return show(page.search_page(search, found, names, words), form)
        asked = lookup.require([_directory(workspace, store, x) for x in markets], stock or "")
        reader, code = FilingsAsOf(store, asked.market, day), asked.company.code
        words = wording_of(workspace, asked.market)
        label = asked.company.label(language)
        if changes:
            company = company_filings(reader, code, (), [section] if section else COMPARED)
            return show(page.changes_page(company, section, label, words), form)
        if section:
            company = company_filings(reader, code, [section], ())
            return show(page.section_page(company, section, label, words), form)
        show(page.company_page(company_filings(reader, code), label, words), form)


def _listings(workspace: Workspace, store: Store, market: MarketName) -> DataFrame:
    from meigara.storage.as_of import AsOf

    return AsOf(store, workspace.market(market), date.max).listings().sort("valid_from")


def _directory(workspace: Workspace, store: Store, market: MarketName) -> Directory:
    """The listed companies, and those known by their filings alone."""
    import polars as pl

    from meigara.filings.storing import stored_codes
    from meigara.market.names import Directory

    filed = pl.DataFrame({"code": pl.Series(stored_codes(store, market), dtype=pl.String)})
    return Directory(
        pl.concat([filed, _listings(workspace, store, market)], how="diagonal"), market
    )
