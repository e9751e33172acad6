"""The ledger of model requests, and the caps that are held against it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from meigara import clock
from meigara.settings.evaluator import BudgetSettings
from meigara.storage.store import Store


@dataclass(frozen=True)
class Account:
    """Spending that shares one cap. All accounts together share the month's."""

    name: str
    date: date
    cap_usd: float
    monthly_cap_usd: float


@dataclass(frozen=True)
class Balance:
    """US dollars spent, unsettled reservations included, against the two caps."""

    spent: float
    cap: float
    spent_this_month: float
    monthly_cap: float

    @property
    def left_this_month(self) -> float:
        return max(0.0, self.monthly_cap - self.spent_this_month)

    @property
    def left(self) -> float:
        """What both caps still allow."""
        return max(0.0, min(self.cap - self.spent, self.left_this_month))


def night_account(market: str, day: date, budget: BudgetSettings) -> Account:
    """The account of a market's run date."""
    return Account(f"{market} {day}", day, budget.daily_usd, budget.monthly_usd)


def month_start() -> datetime:
    """When the present calendar month began, in UTC."""
    now = clock.now()
    return datetime(now.year, now.month, 1, tzinfo=UTC)


def balance(store: Store, account: Account) -> Balance:
    """What an account has spent, and what the workspace has in the clock's month."""
    total = "SELECT total(cost_usd) FROM llm_calls"
    return Balance(
        store.database.value(f"{total} WHERE account = :name", name=account.name),
        account.cap_usd,
        store.database.value(f"{total} WHERE requested_at >= :start", start=month_start()),
        account.monthly_cap_usd,
    )
