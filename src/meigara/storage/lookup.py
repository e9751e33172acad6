"""Finding the stock that a user means, by code or name, in one market or in any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from meigara.errors import InputError
from meigara.market.names import Company, Directory, unknown_company
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage.as_of import AsOf
from meigara.storage.store import Store
from meigara.workspace import Workspace


@dataclass(frozen=True)
class FoundStock:
    """A company in its market."""

    market: MarketId
    company: Company

    def __str__(self) -> str:
        return f"{self.market} {self.company}"


def find_stock(
    workspace: Workspace, store: Store, market: MarketId | None, text: str
) -> FoundStock:
    """The one stock that `text` names. Otherwise an `InputError` gives the nearest matches."""
    return require(directories(workspace, store, market), text)


def directories(workspace: Workspace, store: Store, market: MarketId | None) -> list[Directory]:
    """Every company ever listed, in one market or in each."""
    return [
        Directory(AsOf(store, workspace.market(each), date.max).listings(), each)
        for each in ((market,) if market else MARKET_IDS)
    ]


def matches(among: Iterable[Directory], text: str) -> list[FoundStock]:
    """The stock that `text` names in each market."""
    return [FoundStock(each.market, found) for each in among if (found := each.resolve(text))]


def with_listings(among: Sequence[Directory]) -> Sequence[Directory]:
    """The same, or an `InputError` if they hold no company at all."""
    if not any(directory.companies for directory in among):
        raise InputError(
            "There are no listings here yet. `meigara import` or `meigara sync` them first."
        )
    return among


def require(among: Sequence[Directory], text: str) -> FoundStock:
    """`find_stock`, for a caller that looks up many."""
    found = matches(with_listings(among), text)
    if len(found) > 1:
        raise InputError(f"{text!r} may be {' or '.join(map(str, found))}. Add --market.")
    if found:
        return found[0]
    raise unknown_company(text, [near for each in among for near in each.nearest(text)])
