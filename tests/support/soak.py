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
        asked = _part(call) if call.role == "reader" else _place(call)
        place = (*asked, call.role)
        attempts[place] += 1
        dice = random.Random(f"{seed} {place} {attempts[place]}")
        fault = dice.choice(faults) if dice.random() < rate else None
        if fault == "invented_figure" and call.role == "reader":
            return "invented_quote"
        has_evidence = call.role in ("scorer", "writer")
        return "missing_field" if fault == "invented_figure" and not has_evidence else fault

    return fault_for


@dataclass(frozen=True)
class Audit:
    requests: int
    faults: int
    ledger_rows: int
    fates: dict
    invalid_stored: int
    successes_lost: int
    parts_read: int
    parts_read_twice: int
    invented_quotes_stored: int
    notes_written: int
    notes_lost_or_doubled: int
    invalid_notes_stored: int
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
    # The reader is told no day, so the ledger says which night a request of its belongs to.
    days = query(
        workspace,
        "SELECT code, date::TEXT FROM llm_calls WHERE role = 'reader' ORDER BY requested_at",
    )
    reading_days = days.rows_by_key("code")
    for call in claude.calls:
        day = reading_days[call.code].pop(0)[0] if call.role == "reader" else _place(call)[0]
        billed[day] += call.usd
    read = Counter(_part(call) for call in claude.sent("reader") if call.fault is None)
    notes = query(workspace, "SELECT notes FROM filing_notes")["notes"]
    written = query(workspace, "SELECT date::TEXT, code, evidence FROM notes").rows()
    paid_for = Counter(_place(call) for call in claude.sent("writer") if call.fault is None)
    kept = Counter((day, code) for day, code, _ in written)
    fates = "SELECT concat_ws(': ', status, cause), count(*) FROM selections GROUP BY 1 ORDER BY 1"
    return Audit(
        requests=len(claude.calls),
        faults=sum(call.fault is not None for call in claude.calls),
        ledger_rows=sum(count for *_, count in nights.rows()),
        fates=dict(query(workspace, fates).rows()),
        invalid_stored=sum(not _is_sound(row, place in answered) for place, row in rows.items()),
        successes_lost=len(answered - rows.keys()),
        parts_read=len(read),
        parts_read_twice=read.total() - len(read),
        invented_quotes_stored=sum("No company competes" in each for each in notes),
        notes_written=len(written),
        notes_lost_or_doubled=(paid_for - kept).total() + kept.total() - len(kept),
        invalid_notes_stored=sum(
            (day, code) not in paid_for or "987,654" in evidence for day, code, evidence in written
        ),
        billed_usd=claude.billed_usd,
        ledger_usd=sum(usd for _, usd, _ in nights.rows()),
        dearest_night_usd=max(usd for _, usd, _ in nights.rows()),
        nights_under_recorded=sum(usd < billed[day] - 1e-6 for day, usd, _ in nights.rows()),
    )


def _part(call):
    """The company, and the first passage that the reader was sent."""
    sections = tagged(call.task, "outside_data")["sections"]
    return call.code, next(iter(sections.values()))[0]["id"]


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
