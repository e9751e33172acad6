"""What an account held on a day."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from meigara.settings.markets import MarketId

# `margin` is the money side of margin trades: owed for a purchase, or due from a short sale.
Kind = Literal["stock", "fund", "cash", "margin", "other"]


class Account(NamedTuple):
    """An account's part in one market. Two brokers may each have a 特定."""

    market: MarketId
    broker: str
    name: str

    @property
    def label(self) -> str:
        return f"{self.broker} {self.name}".strip()


@dataclass(frozen=True)
class Held:
    """One line of an account. `cost` is of one share or unit, and `value` is the file's."""

    code: str
    name: str = ""
    kind: Kind = "stock"
    quantity: float | None = None
    cost: float | None = None
    value: float | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.code or self.name


@dataclass(frozen=True)
class Snapshot:
    """An account from the close of `date` on, with quantities as they were on `counted_on`."""

    account: Account
    date: datetime.date
    counted_on: datetime.date
    held: tuple[Held, ...]
    import_number: int = 0


def in_force(snapshots: Iterable[Snapshot], day: datetime.date) -> list[Snapshot]:
    """Each account's last snapshot up to `day`, of snapshots in the order in which they apply."""
    return list({each.account: each for each in snapshots if each.date <= day}.values())
