"""Taking back what was stored wrongly. Each change is told, agreed to and backed up first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar

from meigara.errors import InputError, MeigaraError
from meigara.filings import storing
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.documents import Filing
from meigara.settings.markets import MarketId
from meigara.sources import removal
from meigara.sources.importing import stored_code
from meigara.sources.removal import Affected, Import
from meigara.storage.access import require_store, writing
from meigara.storage.backups import backup
from meigara.storage.store import Store
from meigara.workspace import Workspace

Plan = TypeVar("Plan")


@dataclass(frozen=True)
class Undo:
    """An import, and those of its rows that nothing has written since."""

    latest: Import
    affected: list[Affected]


def undo_import(
    workspace: Workspace,
    market: MarketId | None,
    ask: Callable[[Undo], None],
    also: Sequence[Callable[[Store], None]] = (),
) -> Path:
    """Take back the latest import of a market, or of any. Returns the backup.

    Each of `also` removes, in the same transaction, what another feature holds about that data.
    """

    def plan(store: Store) -> Undo:
        latest = removal.latest_import(store, market)
        if latest and latest.undone_at:
            raise InputError(
                f"The latest import, of {latest.files}, is undone already. "
                "To remove older data, use `meigara forget`."
            )
        if latest is None:
            raise InputError("No import is on record. To remove data, use `meigara forget`.")
        affected = removal.affected_by_undo(store, latest.market)
        if affected := affected + _affected(_filings_of(store, latest)):
            return Undo(latest, affected)
        raise InputError(
            f"Nothing is left of the latest import, of {latest.files}: "
            "its rows have been synced again or forgotten."
        )

    def carry_out(store: Store, planned: Undo) -> None:
        latest = planned.latest
        with store.database.transaction():
            removal.undo(store, latest)
            if filed := {each.filing_id: each.date for each in _filings_of(store, latest)}:
                removal.remove_filed_figures(store, latest.market, filed)
                storing.take_back(store, latest.market, filed)
            for remove in also:
                remove(store)

    return agreed(workspace, "undo", plan, ask, carry_out)


def _filings_of(store: Store, latest: Import) -> list[Filing]:
    ids = set(latest.filing_ids)
    stored = FilingsAsOf(store, latest.market, date.max).filings() if ids else []
    return [each for each in stored if each.filing_id in ids]


def _affected(filed: list[Filing]) -> list[Affected]:
    stocks = len({filing.code for filing in filed})
    days = [filing.date for filing in filed]
    return [Affected("filings", len(filed), 0, stocks, min(days), max(days))] if filed else []


def forget(
    workspace: Workspace,
    market: MarketId,
    code: str | None,
    ask: Callable[[list[Affected]], None],
    also: Sequence[Callable[[Store, str, str | None], None]] = (),
) -> Path:
    """Remove the listings, prices, statements and filings of a market or stock. Returns the backup.

    Each of `also` removes, in the same transaction, what another feature holds about that data.
    """
    code = stored_code(code, market)

    def plan(store: Store) -> list[Affected]:
        affected = removal.affected_by_forget(store, market, code)
        filed = FilingsAsOf(store, market, date.max).filings([code] if code else None)
        affected += _affected(filed)
        if affected:
            return affected
        raise InputError(f"Market {market} has no data{f' of {code}' if code else ''} to forget.")

    def carry_out(store: Store, _: object) -> None:
        with store.database.transaction():
            for remove in (removal.forget, storing.forget, *also):
                remove(store, market, code)

    return agreed(workspace, "forget", plan, ask, carry_out)


def agreed(
    workspace: Workspace,
    purpose: str,
    plan: Callable[[Store], Plan],
    ask: Callable[[Plan], None],
    carry_out: Callable[[Store, Plan], None],
) -> Path:
    """Plan a change, ask, take a backup, and carry it out. `ask` raises to refuse.

    The lock is free during the question, so that one left unanswered holds up no night.
    """
    require_store(workspace)
    with writing(workspace, purpose) as store:
        planned = plan(store)
    ask(planned)
    with writing(workspace, purpose) as store:
        if plan(store) != planned:
            raise MeigaraError("The data changed meanwhile, so nothing was done. Try again.")
        archive = backup.take(workspace, store.database, "removal")
        carry_out(store, planned)
    return archive
