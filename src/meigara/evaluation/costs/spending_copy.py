"""A second copy of the ledger, beside `data/`, so that what was spent outlives the store.

`spending/YYYY-MM.log` is only ever added to. It gets a line for each request before that is sent,
and another once it is settled: a CRC-32, a space, and the row as JSON, without its reply. A
damaged line is passed over, and written again from the store.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from meigara import clock
from meigara.evaluation.costs.ledger import COUNTS, Call
from meigara.storage.store import Store

_Row = dict[str, Any]
_COST = ("cost_usd", *COUNTS)
_COLUMNS = (
    *("key", "market", "date", "code", "account", "role", "backend", "model", "prompt_version"),
    *("status", "message", "reserved_usd", "requested_at", "settled_at", "request_id", *_COST),
)


def add(store: Store, calls: Iterable[Call]) -> None:
    """Copy these requests as they stand. Call it after their commit."""
    ids = [call.id for call in calls]
    _append(store, _stored(store, "id IN (SELECT value FROM json_each(:ids))", ids=ids))


def reconcile(store: Store) -> None:
    """Give the store and the copy each what only the other knows.

    They can differ only from the month of the store's last request on. A request that the store
    has as unsettled gets its cost alone, since its batch may still have to be collected.
    """
    database = store.database
    with database.transaction():
        _give_keys(store)
        last = "SELECT substr(max(requested_at), 1, 7) FROM llm_calls WHERE requested_at <= :now"
        month = database.value(last, now=clock.now()) or ""
        copied = _copied(store, month)
        wanted = "requested_at >= :month OR key IN (SELECT value FROM json_each(:keys))"
        stored = {row["key"]: row for row in _stored(store, wanted, month=month, keys=[*copied])}
        database.insert("llm_calls", [row for key, row in copied.items() if key not in stored])
        news = []
        for key, row in stored.items():
            copy = copied.get(key)
            whole = _merged(row, copy or row)
            if taken := {n: whole[n] for n in ("requested_at", *_COST) if whole[n] != row[n]}:
                changes = ", ".join(f"{name} = :{name}" for name in taken)
                database.execute(
                    f"UPDATE llm_calls SET {changes} WHERE key = :key", key=key, **taken
                )
            if not copy or _merged(copy, row) != copy:
                news.append(whole)
    _append(store, news)


def _give_keys(store: Store) -> None:
    """Rows of format 1 get the same keys in every copy of their store."""
    if store.database.value("SELECT 1 FROM llm_calls WHERE key IS NULL"):
        store.database.execute(
            """UPDATE OR REPLACE llm_calls SET key = name
               FROM (SELECT id AS number,
                            printf('%s %s %s %s %d', account, code, role, requested_at,
                                   row_number() OVER alike) AS name
                     FROM llm_calls
                     WINDOW alike AS (PARTITION BY account, code, role, requested_at ORDER BY id))
               WHERE id = number AND key IS NULL"""
        )


def _merged(row: _Row, other: _Row) -> _Row:
    """Of two records of a request, the settled one, at the earlier time: a later was corrected."""
    fuller = other if other["settled_at"] and not row["settled_at"] else row
    return fuller | {"requested_at": min(row["requested_at"], other["requested_at"])}


def _stored(store: Store, condition: str, **parameters: object) -> list[_Row]:
    # A unary plus leaves dates and times as their stored text.
    columns = ", ".join(f"+{name} AS {name}" for name in _COLUMNS)
    query = f"SELECT {columns} FROM llm_calls WHERE {condition} ORDER BY id"
    return list(map(dict, store.database.rows(query, **parameters)))


def _copied(store: Store, first_month: str) -> dict[str, _Row]:
    rows: dict[str, _Row] = {}
    for path in sorted(_folder(store).glob("????-??.log")):
        for row in _sound_lines(path) if path.stem >= first_month else ():
            rows[row["key"]] = _merged(rows.get(row["key"], row), row)
    return rows


def _sound_lines(path: Path) -> Iterator[_Row]:
    for line in path.read_bytes().splitlines():
        if line == _line(text := line.partition(b" ")[2]):
            yield json.loads(text)


def _append(store: Store, rows: Iterable[_Row]) -> None:
    for month, some in groupby(rows, lambda row: row["requested_at"][:7]):
        _folder(store).mkdir(mode=0o700, exist_ok=True)
        path = _folder(store) / f"{month}.log"
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # The break comes first, so that a line which was cut short spoils no other.
            file.write(b"".join(b"\n" + _line(json.dumps(row).encode()) for row in some))


def _line(text: bytes) -> bytes:
    return b"%08x %s" % (zlib.crc32(text), text)


def _folder(store: Store) -> Path:
    return store.root.parent / "spending"
