"""Whether the owner's digest and report may hold what nobody else is to read."""

from meigara.portfolio import holdings
from meigara.portfolio.theses import theses
from meigara.storage.store import Store


def has_private_data(store: Store) -> bool:
    """Whether there are holdings, or theses, whose words are quoted when a tripwire fires."""
    return bool(holdings.last_import(store) or theses.texts(store))
