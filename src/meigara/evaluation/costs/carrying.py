"""Keeping, through a restore, the requests that were paid for after the backup."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from meigara.errors import StoreError
from meigara.storage.backups.restoring import portable_rows
from meigara.storage.database import Database
from meigara.storage.store import Store

# What tells one model request from another across stores, whose ids may clash.
_REQUEST = "account, code, role, requested_at"


def after_restore(restored: Store, present: Path | None) -> float | None:
    """Copy over the later requests. Returns their cost, or None if they cannot be read."""
    if present is None:
        return None
    known = Counter(map(tuple, restored.database.rows(f"SELECT {_REQUEST} FROM llm_calls")))
    ids = []
    try:
        with closing(Database(present, writable=False)) as later:
            for number, *request in later.rows(f"SELECT id, {_REQUEST} FROM llm_calls ORDER BY 1"):
                known[tuple(request)] -= 1
                if known[tuple(request)] < 0:
                    ids.append(number)
            calls = portable_rows(later, restored.database, "llm_calls", ids)
    except StoreError:
        return None
    restored.database.insert("llm_calls", calls, "INSERT OR IGNORE")
    return float(sum(call["cost_usd"] for call in calls))
