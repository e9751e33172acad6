"""Whole nights against a service that misbehaves, checked against what the service itself saw."""

import random
from collections import Counter
from dataclasses import dataclass

from tests.support.scripted_model import POINTS, scores_of, tagged
from tests.support.views import query

FAULTS = (
    *("429", "529", "timeout", "cut", "junk", "refusal", "max_tokens", "prose"),
    *("bad_score", "string_number", "wrong_company", "invented_figure"),
)


def misbehaviour(seed, rate, faults=FAULTS):
    """An `on_call` whose faults depend on the seed alone, in whatever order the threads arrive."""
    attempts = Counter()

    def fault_for(call):
        place = (*_place(call), call.role)
        attempts[place] += 1
        dice = random.Random(f"{seed} {place} {attempts[place]}")
        fault = dice.choice(faults) if dice.random() < rate else None
        return "missing_field" if fault == "invented_figure" and call.role != "scorer" else fault

    return fault_for


@dataclass(frozen=True)
class Audit:
    requests: int
    faults: int
    ledger_rows: int
    fates: dict
    invalid_stored: int
    successes_lost: int
    billed_usd: float
    ledger_usd: float
    dearest_night_usd: float
    nights_under_recorded: int


def audit(workspace, claude):
    """Compare a workspace with the requests that the service received and the bill that it kept."""
    stored = query(
        workspace, "SELECT * FROM evaluations JOIN evaluation_details USING (date, code)"
    )
    rows = {(str(row["date"]), row["code"]): row for row in stored.to_dicts()}
    answered = {_place(call) for call in claude.sent("scorer") if call.fault is None}
    nights = query(
        workspace, "SELECT date::TEXT, sum(cost_usd), count(*) FROM llm_calls GROUP BY 1"
    )
    billed = Counter()
    for call in claude.calls:
        billed[_place(call)[0]] += call.usd
    fates = "SELECT concat_ws(': ', status, cause), count(*) FROM selections GROUP BY 1 ORDER BY 1"
    return Audit(
        requests=len(claude.calls),
        faults=sum(call.fault is not None for call in claude.calls),
        ledger_rows=sum(count for *_, count in nights.rows()),
        fates=dict(query(workspace, fates).rows()),
        invalid_stored=sum(not _is_sound(row, place in answered) for place, row in rows.items()),
        successes_lost=len(answered - rows.keys()),
        billed_usd=claude.billed_usd,
        ledger_usd=sum(usd for _, usd, _ in nights.rows()),
        dearest_night_usd=max(usd for _, usd, _ in nights.rows()),
        nights_under_recorded=sum(usd < billed[day] - 1e-6 for day, usd, _ in nights.rows()),
    )


def _place(call):
    return tagged(call.task, "company")["date"], call.code


def _is_sound(row, had_a_clean_answer):
    """It has the scripted scores, from a clean answer, and no invented figure."""
    scores = scores_of(row["code"])
    total = max(0, sum(scores[name] for name in POINTS) - scores["risk_deduction"])
    return (
        all(row[name] == score for name, score in scores.items())
        and row["business_score"] == total
        and had_a_clean_answer
        and "987,654" not in row["evidence"]
    )
