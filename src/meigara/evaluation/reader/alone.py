"""Reading companies' filings without scoring them."""

from collections import deque
from collections.abc import Sequence

from meigara.evaluation.backends import Backend
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.reader.reading import Reading
from meigara.evaluation.requests.dispatch import Dispatcher
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.storage.store import Store
from meigara.workspace import Workspace


def read_all(
    workspace: Workspace,
    store: Store,
    backend: Backend,
    account: Account,
    role_set: RoleSet,
    readings: Sequence[tuple[Dossier, Reading]],
) -> None:
    """Take each reading to its end, in order and within the account's caps."""
    reviews = [Review(dossier, role_set, filings=reading) for dossier, reading in readings]
    for review in reviews:
        review.only_read()
    Dispatcher(workspace, store, backend, account, lambda _: None).run(deque(reviews))
