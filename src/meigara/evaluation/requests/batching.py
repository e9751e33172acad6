"""Getting a batch's replies, without ever sending it a second time.

A batch is recorded before it is sent, and the service's id for it afterwards. A crash or a broken
connection in between leaves one that the service may or may not have. It is then looked for among
the account's batches, by the names of its requests.
"""

from collections.abc import Mapping
from datetime import timedelta

from meigara import clock
from meigara.evaluation.backends import BatchBackend
from meigara.evaluation.costs import ledger
from meigara.evaluation.messages import Fault, Remark, Reply, Usage
from meigara.evaluation.requests import batches
from meigara.evaluation.requests.batches import Batch
from meigara.evaluation.verdicts import Verdicts
from meigara.rotation import selections
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

NO_RESULT = Fault("batch_lost", "The service has no result for its request in the batch.")
_NEVER_ARRIVED = "The batch never reached the service."
_RESULTS_KEPT = timedelta(days=29)
_LISTED_WITHIN = timedelta(minutes=10)
_CLOCKS_AGREE_WITHIN = timedelta(days=1)


def replies_to(store: Store, backend: BatchBackend, batch: Batch) -> Mapping[str, Reply] | None:
    """The replies by request name, or None while the batch is, or may be, under way."""
    if batch.id:
        return backend.collect(batch.id)
    alike = backend.batches_of(len(batch.dossiers), batch.submitted_at - _CLOCKS_AGREE_WITHIN)
    is_absent = alike is not None and clock.now() - batch.submitted_at > _LISTED_WITHIN
    for batch_id in alike or ():
        replies = backend.collect(batch_id)
        if not replies:
            is_absent = False
        elif any(name.startswith(batch.key) for name in replies):
            batches.confirm(store, batch, batch_id)
            return replies
    # A night then sends its requests directly. For a first pass that would double the price shown.
    fault = Fault("batch_lost" if batch.is_first_pass else "connection", _NEVER_ARRIVED)
    return all_alike(store, batch, Reply(Usage(), fault)) if is_absent else None


def all_alike(store: Store, batch: Batch, reply: Reply) -> dict[str, Reply]:
    """The same reply for each of a batch's requests."""
    return {batch.name_of(call): reply for call in batches.unanswered(store, batch)}


def has_lapsed(batch: Batch) -> bool:
    """Whether the service has thrown its results away by now."""
    return clock.now() - batch.submitted_at > _RESULTS_KEPT


def give_up(context: MarketContext, batch: Batch) -> None:
    """Free a batch's stocks to be chosen again. Its reservations stay spent."""
    store, lost = context.store, (NO_RESULT.kind, NO_RESULT.message)
    still_out = selections.of_day(store, batch.market, "model", batch.date, with_first_pass=True)
    codes = {dossier.code for dossier in batch.dossiers}
    with store.database.transaction():
        for call in batches.unanswered(store, batch):
            ledger.settle(store, call, Reply(None, NO_RESULT), Remark(*lost), call.reserved_usd)
        for code in codes.intersection(still_out.filter(status="submitted")["code"]):
            Verdicts(context, "model", batch.date).settle(code, "left_out", *lost)
        batches.close(store, batch)
