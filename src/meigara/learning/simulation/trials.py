"""The different backtests that a workspace has tried.

A backtest holds no lock, so that a night cannot keep it waiting. It leaves a small file, and the
next writer that backs up moves those files into the table `backtests_tried`.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from meigara import private
from meigara.storage.store import Store

_FOLDER = "backtests/tried"


@dataclass(frozen=True)
class Trial:
    """`id` is the same for two backtests that ask the same."""

    id: str
    market: str
    formula: str | None
    rank_by: str

    @classmethod
    def of(cls, meaning: str, market: str, formula: str | None, rank_by: str) -> Self:
        return cls(sha256(meaning.encode()).hexdigest()[:32], market, formula, rank_by)


def record(store: Store, trial: Trial) -> tuple[int, bool]:
    """How many have been tried, this one included, and whether the disk took it."""
    tried = _filed(store) | {path.stem for path in _left(store)}
    if trial.id not in tried:
        try:
            path = store.root / _FOLDER / f"{trial.id}.json"
            private.replace(path, json.dumps(asdict(trial)).encode())
        except OSError:
            return len(tried) + 1, False
    return len(tried | {trial.id}), True


def file_away(store: Store) -> None:
    """Put the files into the table. A file goes only at the next call, when every reader has it."""
    if not _left(store):
        return
    with store.database.transaction():
        filed = _filed(store)
        for path in _left(store):
            with suppress(OSError, ValueError, TypeError):  # a damaged file still counts by name
                if path.stem in filed:
                    path.unlink()
                else:
                    trial = Trial(**json.loads(path.read_bytes()) | {"id": path.stem})
                    store.database.insert("backtests_tried", [asdict(trial)])


def _filed(store: Store) -> set[str]:
    return {row["id"] for row in store.database.rows("SELECT id FROM backtests_tried")}


def _left(store: Store) -> list[Path]:
    return sorted((store.root / _FOLDER).glob("*.json"))
