"""`top`, `explain`, `results` and `report`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.common import (
    AnyDay,
    AnyLanguage,
    AnyMarket,
    MarketName,
    day_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError

if TYPE_CHECKING:
    from meigara.pages.stored_day import StoredDay
    from meigara.render.wording import Wording
    from meigara.storage.store import Store
    from meigara.workspace import Workspace

commands = typer.Typer()
_TOP_SHOWN = 20
_FormatName = Literal["text", "csv", "json"]
_Format = Annotated[
    _FormatName | None,
    typer.Option("--format", case_sensitive=False, help="Default: text, or what --out ends in."),
]
_Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", dir_okay=False, help="Write a .csv for Excel, or a .json."),
]
_Watched = Annotated[bool, typer.Option("--watched", help="Only the watchlist.")]


@commands.command()
def top(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    sector: Annotated[str | None, typer.Option(help="A sector's name, or part of it.")] = None,
    tier: Annotated[int | None, typer.Option(min=1, max=4, help="One tier.")] = None,
    watched: _Watched = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Default: {_TOP_SHOWN} as text, else all.")
    ] = None,
    form: _Format = None,
    out: _Out = None,
    language: AnyLanguage = None,
) -> None:
    """Show the ranking."""
    from meigara.pages.filtering import Query, find_sectors, find_stocks
    from meigara.pages.morning import overview
    from meigara.pages.ranking import read_ranking
    from meigara.pages.ranking_page import ranking_page

    form, pages = _format_of(form, out), []
    tags = [f"tier{tier}"] * bool(tier) + ["watched"] * watched
    with _stored_days(workspace_of(context, language), market, day) as days:
        rankings, words = [read_ranking(today) for today in days], _wording(days[0])
        sectors = None if sector is None else find_sectors(rankings, sector, words)
        for today, ranking in zip(days, rankings, strict=True):
            if sectors and sectors.isdisjoint(stock.sector for stock in ranking.stocks):
                continue
            words = _wording(today)
            # A watched stock need have no rank.
            stocks = find_stocks(
                ranking, Query(tags, sectors), None if watched else ranking.leaders
            )
            most = limit or (_TOP_SHOWN if form == "text" else len(stocks))
            remarks = overview.not_evaluated(today.choices.values(), words)
            if len(stocks) > most:
                remarks.insert(0, words("ranking.shown", shown=most, count=len(stocks)))
            pages.append(ranking_page(ranking, stocks[:most], words, remarks=remarks, today=today))
        show(pages, form, out)


@commands.command()
def explain(
    context: typer.Context,
    stock: Annotated[str, typer.Argument(help="A code or company name.")],
    market: AnyMarket = None,
    day: AnyDay = None,
    since: Annotated[
        date | None, day_option("--since", "The day to compare with. Default: the one before.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Add its years, quarters, forecasts, peers and filings.")
    ] = False,
    language: AnyLanguage = None,
) -> None:
    """Say why a stock ranks where it does, moved, or is absent."""
    from meigara.pages.company.explanation import read_explanation
    from meigara.pages.company.mine import read_mine
    from meigara.pages.company.page import company_page
    from meigara.pages.stored_day import StoredDay
    from meigara.screening.checks.reading import sound_statements
    from meigara.storage.access import reading
    from meigara.storage.lookup import find_stock

    workspace = workspace_of(context, language)
    with reading(workspace) as store:
        _begun(store)
        found = find_stock(workspace, store, market, stock)
        place = (store, workspace.market(found.market), workspace.settings)
        today = StoredDay.of(*place, day)
        if since and since >= today.day:
            raise InputError(f"--since must be before {today.day}.")
        before = StoredDay.of(*place, since) if since else None
        if before and before.run.track != today.run.track:
            raise InputError(
                f"{since} is on the {before.run.track} track and {today.day} on the "
                f"{today.run.track} track, which are never compared. Choose another --since."
            )
        code = found.company.code
        statements = sound_statements(today.as_of, [code], blank=nan)
        explained = read_explanation(today, code, before, sound=statements.fill_nan(None))
        mine, past = read_mine(today, code), None
        if full:
            from meigara.pages.company.history import read_past

            past = read_past(today, explained.stock, statements)
    show(company_page(explained, _wording(today), past, mine))
    _warn_if_old(today, day)


@commands.command()
def results(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    first: Annotated[
        date | None, day_option("--from", "Include what was disclosed from this day on.")
    ] = None,
    raised: Annotated[bool, typer.Option("--raised", help="Only raised forecasts.")] = False,
    cut: Annotated[bool, typer.Option("--cut", help="Only cut forecasts.")] = False,
    watched: _Watched = False,
    form: _Format = None,
    out: _Out = None,
    language: AnyLanguage = None,
) -> None:
    """Show who reported results or revised a forecast."""
    from meigara.pages.filtering import Query, find_results
    from meigara.pages.morning.briefing import read_news
    from meigara.pages.ranking import read_ranking
    from meigara.pages.results_page import results_page

    form, pages = _format_of(form, out), []
    query = Query(["revised"] if raised and cut else ["raised"] * raised + ["cut"] * cut)
    with _stored_days(workspace_of(context, language), market, day) as days:
        if first and first > (last := max(today.day for today in days)):
            raise InputError(f"--from must not be after {last}.")
        for today in days:
            ranking, words = read_ranking(today), _wording(today)
            news = read_news(today, ranking, first - timedelta(days=1) if first else None)
            news = {code: news[code] for code in news if code in today.watched or not watched}
            found = find_results(ranking, news, query)
            pages.append(results_page(ranking, news, found, words, first=first, in_words=True))
        show(pages, form, out)


@commands.command()
def report(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    opening: Annotated[bool, typer.Option("--open", help="Also open it in the browser.")] = False,
    digest: Annotated[bool, typer.Option("--digest", help="Print the digest instead.")] = False,
) -> None:
    """Print the path of a stored report."""
    import webbrowser

    from meigara.storage import reports
    from meigara.storage.parquet import require_sound

    workspace = workspace_of(context)
    with _stored_days(workspace, market, day) as days:
        store = days[0].store
        found = [each for today in days if (each := reports.latest(store, today.market.id, day))]
        if not found:
            today = days[0]
            raise InputError(
                f"{today.day} was ranked without a report. Write one with "
                f"`meigara run --market {today.market.id} --date {today.day} --force`."
            )
        for stored in found:
            path = store.root / stored.html_path
            if not digest:
                require_sound(store.root, {stored.html_path: stored.html_sha256})
            typer.echo(f"{stored.market} {stored.date}\n{stored.digest}\n" if digest else path)
            if opening and not webbrowser.open(path.as_uri()):
                typer.echo(wording_of(workspace)("serve.no_browser"), err=True)


def print_top(workspace: Workspace, market: MarketName, limit: int) -> None:
    """Print the head of a market's latest ranking."""
    from meigara.pages.ranking import read_ranking
    from meigara.pages.ranking_page import ranking_page

    with _stored_days(workspace, market, None) as (today,):
        ranking = read_ranking(today)
        typer.echo()
        show(ranking_page(ranking, ranking.leaders[:limit], _wording(today)))


def _wording(today: StoredDay) -> Wording:
    from meigara.render.wording import Wording

    return Wording(today.settings.report.language, today.market.currency)


@contextmanager
def _stored_days(
    workspace: Workspace, market: MarketName | None, day: date | None
) -> Iterator[list[StoredDay]]:
    """The day of the market asked for, or of each that has it. It is an error if none has."""
    from meigara.pages.stored_day import StoredDay
    from meigara.storage.access import reading

    with reading(workspace) as store:
        days, refusals = [], []
        for each in [market] if market else _begun(store):
            try:
                days.append(StoredDay.of(store, workspace.market(each), workspace.settings, day))
            except InputError as refusal:
                refusals.append(refusal)
        if not days:
            raise refusals[0]
        yield days
    for today in days:
        _warn_if_old(today, day)


def _begun(store: Store) -> list[MarketName]:
    """The markets that have a completed run. It is an error if none has."""
    from meigara.settings.markets import MARKET_IDS
    from meigara.storage.runs import latest_completed

    if begun := [market for market in MARKET_IDS if latest_completed(store, market)]:
        return begun
    from meigara.sources.market_data import has_prices

    has_data = any(has_prices(store, market) for market in MARKET_IDS)
    first = "" if has_data else "`meigara import` or `meigara sync`, then "
    raise InputError(f"No run is completed yet. Start with {first}`meigara run`.")


def _warn_if_old(today: StoredDay, asked: date | None) -> None:
    """Say so when "the latest" is older than a reader would take it for.

    One day behind is ordinary, between the close and that night's run.
    """
    from meigara import clock

    calendar = today.market.calendar
    behind = calendar.days_between(today.day, max(today.day, calendar.latest_closed(clock.now())))
    if asked is None and behind > 1:
        words = _wording(today)
        market = words(f"market.{today.market.id}")
        typer.echo(words("health.behind", market=market, days=behind), err=True)


def _format_of(form: _FormatName | None, out: Path | None) -> _FormatName:
    if out is None:
        return form or "text"
    endings: dict[str, _FormatName] = {".csv": "csv", ".json": "json"}
    form = form or endings.get(out.suffix.lower())
    if form in (None, "text"):
        raise InputError(
            "--out writes CSV or JSON. End its name in .csv or .json, or add --format."
        )
    return form
