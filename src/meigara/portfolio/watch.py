"""Keeping the watchlist, by code, by name or from a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.market.names import Company, Directory
from meigara.portfolio import holdings, watchlist
from meigara.portfolio.broker_files import SUFFIXES, Holding, read_holdings
from meigara.settings.markets import MarketId
from meigara.sources.files.opening import find_files
from meigara.storage import lookup
from meigara.storage.access import changing, reading
from meigara.storage.lookup import FoundStock
from meigara.storage.store import Store
from meigara.workspace import Workspace


@dataclass(frozen=True)
class Change:
    """The stocks that a command changed, those it had no need to, and rows it could not place."""

    changed: list[FoundStock]
    unchanged: list[FoundStock]
    left_out: list[Holding] = field(default_factory=list)


def watched(workspace: Workspace, market: MarketId | None) -> list[FoundStock]:
    """The watchlist, by market and code."""
    with reading(workspace) as store:
        return _watched(store, lookup.directories(workspace, store, market))


def held(workspace: Workspace, market: MarketId | None) -> list[FoundStock]:
    """The listed stocks that count as watched because they are held now."""
    with reading(workspace) as store:
        return [
            FoundStock(directory.market, directory.companies[code])
            for directory in lookup.directories(workspace, store, market)
            for code in sorted(holdings.codes(store, directory.market, date.max))
            if code in directory.companies
        ]


def add(workspace: Workspace, market: MarketId | None, stocks: Sequence[str]) -> Change:
    """Watch stocks. If any of them is unknown or ambiguous, none is added."""
    with changing(workspace, "watch") as store:
        directories = lookup.directories(workspace, store, market)
        return _add(store, directories, [lookup.require(directories, text) for text in stocks])


def remove(workspace: Workspace, market: MarketId | None, stocks: Sequence[str]) -> Change:
    """Stop watching stocks. If any of them is unknown or ambiguous, none is removed."""
    with changing(workspace, "watch") as store:
        directories = lookup.directories(workspace, store, market)
        before = _watched(store, directories)
        asked = dict.fromkeys(
            _watched_as(text, before) or lookup.require(directories, text) for text in stocks
        )
        for stock in asked:
            watchlist.remove(store, stock.market, [stock.company.code])
    return Change([s for s in asked if s in before], [s for s in asked if s not in before])


def add_from_files(workspace: Workspace, market: MarketId | None, paths: Sequence[Path]) -> Change:
    """Watch the listed stocks that files name. A portfolio's funds and the like are left out."""
    files = [f for f in find_files(paths, market or "jp") if f.is_named or f.suffix in SUFFIXES]
    named = [holding for file in files for holding in read_holdings(file)]
    with changing(workspace, "watch") as store:
        directories = lookup.with_listings(lookup.directories(workspace, store, market))
        matches = {holding: _held(directories, holding) for holding in named}
        found = [stocks[0] for stocks in matches.values() if len(stocks) == 1]
        if not found:
            raise InputError(
                f"No row of {', '.join(map(str, paths))} names a listed stock. "
                "Check the market, and that its listings are imported."
            )
        change = _add(store, directories, found)
    left_out = [holding for holding, stocks in matches.items() if len(stocks) != 1]
    return Change(change.changed, change.unchanged, left_out)


def _watched(store: Store, directories: Iterable[Directory]) -> list[FoundStock]:
    return [
        FoundStock(directory.market, directory.companies.get(code, Company(code, "")))
        for directory in directories
        for code in watchlist.codes(store, directory.market)
    ]


def _watched_as(text: str, stocks: Iterable[FoundStock]) -> FoundStock | None:
    return next((s for s in stocks if s.company.code == normalise_code(text, s.market)), None)


def _add(store: Store, directories: Iterable[Directory], stocks: Iterable[FoundStock]) -> Change:
    before, asked = set(_watched(store, directories)), dict.fromkeys(stocks)
    for stock in asked:
        watchlist.add(store, stock.market, [stock.company.code])
    return Change([s for s in asked if s not in before], [s for s in asked if s in before])


def _held(directories: Iterable[Directory], holding: Holding) -> list[FoundStock]:
    """A row's code alone decides where it has one, since brokers shorten names."""
    if not holding.is_stock:
        return []
    if not holding.code:
        return lookup.matches(directories, holding.name)
    return [
        FoundStock(each.market, company)
        for each in directories
        if (company := each.by_code(holding.code))
    ]
