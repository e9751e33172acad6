"""What a first pass may spend.

`--max-usd` is for the whole pass, however often it is stopped and started. The pass is all that
first passes have asked for in its markets in the last 31 days, under today's rubric and prompts.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from meigara import clock
from meigara.evaluation import standing
from meigara.evaluation.costs import ledger
from meigara.settings.markets import MarketId
from meigara.storage.access import reading
from meigara.storage.store import Store
from meigara.workspace import Workspace

# A pass that met the month's cap goes on in the next month.
_LONGEST_PASS = timedelta(days=31)


@dataclass(frozen=True)
class Limit:
    """The limits of one pass in US dollars, as they stood when the command was given.

    Attributes
    ----------
    begun_after
        For each market, the id of the last request that is no part of the pass.
    earlier_usd
        What earlier runs of the pass have spent or reserved.
    month_usd
        What the month's cap leaves it, once `kept_usd` is set aside for the nights.
    """

    max_usd: float | None
    begun_after: Mapping[str, int]
    earlier_usd: float
    month_usd: float
    kept_usd: float

    @property
    def is_by_month(self) -> bool:
        """Whether the month's cap would be met before `max_usd`."""
        return self.max_usd is None or self.month_usd < self.max_usd - self.earlier_usd

    @property
    def usd(self) -> float:
        """The most that this run can add."""
        return min(self.month_usd, self._less(self.earlier_usd))

    def left(self, store: Store) -> float:
        """What `max_usd` still allows. The ledger itself holds the month's cap."""
        return self._less(ledger.spent_on_first_passes(store, self.begun_after))

    def _less(self, spent: float) -> float:
        return math.inf if self.max_usd is None else max(0, self.max_usd - spent)


def limit_of(workspace: Workspace, markets: Iterable[MarketId], max_usd: float | None) -> Limit:
    """What a pass over these markets could spend from now on, in all of them together."""
    settings, now = workspace.settings.evaluator, clock.now()
    account = ledger.first_pass_account("", now.date(), settings.budget)
    with reading(workspace) as store:
        begun_after = {}
        for market in markets:
            version = standing.current_version(workspace.home, settings, market, "model")
            last = ledger.last_of_former_passes(store, market, version, now - _LONGEST_PASS)
            begun_after[str(market)] = last
        earlier = ledger.spent_on_first_passes(store, begun_after)
        month = ledger.balance(store, account).left_this_month
    kept = settings.budget.monthly_usd - account.monthly_cap_usd
    return Limit(max_usd, begun_after, earlier, month, kept)
