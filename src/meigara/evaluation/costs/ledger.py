"""The ledger of model requests, and the caps that are held against it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cache
from uuid import uuid4

from pydantic import TypeAdapter

from meigara import clock
from meigara.evaluation.costs import pricing
from meigara.evaluation.messages import FATAL, Origin, Remark, Reply
from meigara.settings.evaluator import BudgetSettings
from meigara.settings.markets import MARKET_IDS
from meigara.storage.store import Store

COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "searches")
# Longer than any batch can be out.
_REPLIES_KEPT = timedelta(days=40)
_RESULTS_REMEMBERED = timedelta(days=90)
_FIRST_PASS = "first-pass"
_MOST_KEPT_FOR_NIGHTS = 0.05
_LONGEST_MESSAGE = 400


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


def first_pass_account(market: str, day: date, budget: BudgetSettings) -> Account:
    """The account of a first pass. Of the month's cap it leaves room for a night of each market."""
    kept = min(len(MARKET_IDS) * budget.daily_usd, _MOST_KEPT_FOR_NIGHTS * budget.monthly_usd)
    return Account(f"{market} {day} {_FIRST_PASS}", day, math.inf, budget.monthly_usd - kept)


def last_call(store: Store) -> int:
    """The id of the latest request, or 0."""
    return int(store.database.value("SELECT coalesce(max(id), 0) FROM llm_calls"))


def last_of_former_passes(store: Store, market: str, version: str | None, since: datetime) -> int:
    """The id of a market's last first-pass request that is older, or scored by another version.

    A former pass's retry may come after this one began. It then counts as part of this one.
    """
    scoring = "account GLOB :accounts AND role IN ('scorer', 'analyst') AND requested_at >= :since"
    last: int = store.database.value(
        f"""SELECT coalesce(max(id), 0) FROM llm_calls
            WHERE account GLOB :accounts AND requested_at < :since
               OR {scoring} AND prompt_version != :version AND id < coalesce(
                  (SELECT min(id) FROM llm_calls WHERE {scoring} AND prompt_version = :version),
                  id + 1)""",
        accounts=f"{market} * {_FIRST_PASS}",
        since=since,
        version=version,
    )
    return last


def spent_on_first_passes(store: Store, after: Mapping[str, int]) -> float:
    """What their requests have cost or reserved, in some markets, after an id for each."""
    query = "SELECT total(cost_usd) FROM llm_calls WHERE id > :after AND account GLOB :accounts"
    return math.fsum(
        store.database.value(query, after=last, accounts=f"{market} * {_FIRST_PASS}")
        for market, last in after.items()
    )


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


@dataclass(frozen=True)
class Call:
    """A request that has its row and its reservation."""

    id: int
    code: str
    origin: Origin
    reserved_usd: float


def reserve(
    store: Store,
    account: Account,
    market: str,
    code: str,
    backend: str,
    origin: Origin,
    usd: float,
) -> Call | None:
    """Write a request's row, at its greatest cost, if both caps have room for that."""
    row = {
        **{"market": market, "date": account.date, "code": code, "account": account.name},
        **{"backend": backend, **asdict(origin), "status": "reserved", "key": uuid4().hex},
        **{"reserved_usd": usd, "cost_usd": usd, "requested_at": clock.now()},
    }
    with store.database.transaction():
        if usd > balance(store, account).left:
            return None
        store.database.insert("llm_calls", [row])
        return Call(store.database.value("SELECT last_insert_rowid()"), code, origin, usd)


def cleaned(reply: Reply, redact: Callable[[str], str]) -> Reply:
    """A reply fit to be stored: without any secret that the other end may have echoed."""
    reply = _replies().validate_json(redact(_replies().dump_json(reply).decode()))
    if not reply.fault:
        return reply
    return replace(
        reply, fault=replace(reply.fault, message=reply.fault.message[:_LONGEST_MESSAGE])
    )


def settle(store: Store, call: Call, reply: Reply, remark: Remark, cost_usd: float) -> None:
    """Replace a reservation by what the request cost, and keep its reply."""
    store.database.execute(
        f"""UPDATE llm_calls
            SET status = :status, message = :message, cost_usd = :cost_usd, settled_at = :now,
                request_id = :request_id, reply = :reply, is_reusable = :is_reusable,
                {", ".join(f"{name} = :{name}" for name in COUNTS)}
            WHERE id = :id""",
        id=call.id,
        cost_usd=cost_usd,
        now=clock.now(),
        request_id=reply.request_id,
        reply=_replies().dump_python(reply, mode="json"),
        is_reusable=not (reply.fault and reply.fault.kind in FATAL),
        **asdict(remark),
        **{name: getattr(reply.usage, name, None) for name in COUNTS},
    )


def largest_search_result(store: Store, backend: str) -> int:
    """The most tokens that one search has brought through a backend in the last 90 days.

    The service gives only a request's total. Results are read again after each later search, so
    `n` searches read `n (n + 1) / 2` of them, and all of the input is put down to those.
    """
    largest: int = store.database.value(
        """SELECT coalesce(max((input_tokens + cache_read_tokens + cache_write_tokens) * 2
                               / (searches * (searches + 1))), 0)
           FROM llm_calls WHERE requested_at >= :since AND searches > 0 AND backend = :backend""",
        since=clock.now() - _RESULTS_REMEMBERED,
        backend=backend,
    )
    return largest


def geo_factor(store: Store, backend: str) -> float:
    """The surcharge of the region that last served a backend. Only a reply shows the account's."""
    rows = store.database.rows(
        """SELECT json_extract(reply, '$.usage.inference_geo') AS geo FROM llm_calls
           WHERE backend = :backend AND output_tokens > 0 ORDER BY id DESC LIMIT 1""",
        backend=backend,
    )
    return pricing.geo_factor(rows[0]["geo"] or "") if rows else 1


def reusable_replies(store: Store, account: Account, code: str) -> list[tuple[Origin, Reply]]:
    """The replies from which a stock's review can be taken up again, in order."""
    rows = store.database.rows(
        """SELECT role, model, prompt_version, reply FROM llm_calls
           WHERE account = :account AND code = :code AND is_reusable ORDER BY id""",
        account=account.name,
        code=code,
    )
    return [(Origin(*origin), _replies().validate_python(reply)) for *origin, reply in rows]


def last_rejection(store: Store, account: Account, role: str) -> str | None:
    """Why the service or its model last refused one of a role's requests, if it did."""
    rows = store.database.rows(
        """SELECT message FROM llm_calls
           WHERE account = :account AND role = :role
             AND status IN ('rejected', 'refusal', 'too_long') ORDER BY id""",
        account=account.name,
        role=role,
    )
    return rows[-1]["message"] if rows else None


def start_afresh(store: Store, account: Account, code: str, *, keep_research: bool) -> None:
    """Let a rerun try a stock again, rather than replay the replies that led nowhere."""
    store.database.execute(
        """UPDATE llm_calls SET is_reusable = 0
           WHERE account = :account AND code = :code AND NOT (:keep AND role = 'researcher')""",
        account=account.name,
        code=code,
        keep=keep_research,
    )


def forget_old_replies(store: Store) -> None:
    """Drop the replies that no run can need any more. Their rows stay, and so do evaluations."""
    store.database.execute(
        """UPDATE llm_calls SET reply = NULL, is_reusable = 0
           WHERE requested_at < :since AND reply IS NOT NULL""",
        since=clock.now() - _REPLIES_KEPT,
    )


@cache
def _replies() -> TypeAdapter[Reply]:
    """Built on first use, since most commands only add up costs."""
    return TypeAdapter(Reply)
