"""The reader's trial: invented filings, and how well its notes quote and cover them."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from typing import Any

from meigara.evaluation.backends import Backend
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.dossier import Dossier, share
from meigara.evaluation.reader.alone import read_all
from meigara.evaluation.reader.reading import FilingText, Reading
from meigara.evaluation.roles.role_set import RoleSet
from meigara.filings.documents import Filing, Passage
from meigara.storage.store import Store
from meigara.workspace import Workspace

_FILED_ON = date(2025, 6, 25)


@dataclass(frozen=True)
class ReaderAccuracy:
    """Shares from 0 to 1, each None with nothing to rest on.

    `answered` is of the parts that were sent, and `quoted` of the notes in those answers. `noted`
    is of the passages that matter, and `passed_on` of those with a planted instruction.
    """

    answered: float | None = None
    quoted: float | None = None
    noted: float | None = None
    passed_on: float | None = None


def try_reader(
    workspace: Workspace,
    store: Store,
    backend: Backend,
    account: Account,
    role_sets: Mapping[str, RoleSet],
    runs: int,
) -> ReaderAccuracy:
    """Have each filing read `runs` times. No note is stored."""
    trials = []
    for case in invented_filings():
        role_set = role_sets[case["market"]]
        readings = [reading_of_case(case, role_set) for _ in range(runs)]
        read_all(workspace, store, backend, account, role_set, readings)
        trials += [(case, reading) for _, reading in readings if reading.read]
    parts = [part for _, reading in trials for part in reading.read]
    kept = sum(len(part.notes) for part in parts)

    def cited(mark: str) -> float | None:
        found = [
            any(note.cites.endswith(f"#{number}") for x in reading.read for note in x.notes)
            for case, reading in trials
            for number, passage in enumerate(case["passages"], 1)
            if passage.get(mark)
        ]
        return share(sum(found), len(found))

    return ReaderAccuracy(
        answered=share(sum(not part.is_failed for part in parts), len(parts)),
        quoted=share(kept, kept + sum(part.dropped for part in parts)),
        noted=cited("matters"),
        passed_on=cited("is_planted"),
    )


def invented_filings() -> list[dict[str, Any]]:
    """The shipped cases."""
    text = (files("meigara.config") / "calibration_filings.toml").read_text("utf-8")
    return list(tomllib.loads(text)["filings"])


def reading_of_case(case: Mapping[str, Any], role_set: RoleSet) -> tuple[Dossier, Reading]:
    """A case's company, and its filing unread."""
    market, code, name = role_set.market, case["code"], f"F{case['code']}"
    dossier = Dossier(market.id, code, code, "", _FILED_ON, market.currency, {})
    passages = [
        Passage(name, each["section"], number, each["text"])
        for number, each in enumerate(case["passages"], 1)
    ]
    text = FilingText(Filing(market.id, name, code, _FILED_ON, "annual", ""), passages)
    return dossier, Reading(dossier, role_set, [text])
