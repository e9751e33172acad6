"""Filling the night's slots from the four lines."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from meigara.rotation.queue import DISCLOSURES
from meigara.settings.markets import Slots
from meigara.settings.rotation import RotationSettings

REASONS = ("event", "overdue", "discovery", "revival")
_SPARE_SLOTS_GO_TO = ("discovery", "overdue", "event", "revival")

Choice = tuple[str, str | None]  # a code, and the detail of its reason


def choose(
    queue: pl.DataFrame,
    watchlist: Collection[str],
    rivals: Sequence[str],
    slots: Slots,
    settings: RotationSettings,
    *,
    is_free: bool = False,
) -> pl.DataFrame:
    """The night's `position, code, reason, detail`.

    1. Where an evaluation `is_free`, every stock with a disclosure is chosen, and takes no slot.
    2. Watched stocks with results take the event slots, and those of other lines if need be.
    3. Each reason fills its own slots from the head of its line. A stock takes one slot at most.
    4. Spare slots pass to discovery, then overdue, event and revival. With nobody waiting they
       stay unspent.

    `rivals` are competitors of top companies, the most interesting first.
    """
    chosen: dict[str, tuple[str, str | None]] = {}
    free = queue.drop_nulls("place")
    disclosed = free.filter(pl.col("detail").is_in(DISCLOSURES), line="event")
    if is_free:
        chosen = {code: ("event", kind) for code, kind in disclosed.select("code", "detail").rows()}
    room, beside_slots = len(chosen) + slots.total, len(chosen)
    reported = disclosed.filter(pl.col("code").is_in(list(watchlist)), detail="results")
    chosen |= dict.fromkeys(reported["code"].head(slots.total), ("event", "results"))
    taken = {"event": len(chosen) - beside_slots}

    def still_free(choices: Iterable[Choice]) -> Iterator[Choice]:
        return (choice for choice in choices if choice[0] not in chosen)

    def line(reason: str) -> Iterator[Choice]:
        members = free.filter(line=reason)
        if reason != "discovery":
            yield from still_free(members.select("code", "detail").iter_rows())
            return
        by_score = members["code"].to_list()
        by_wait = members.sort("waiting_since", "code")["code"]
        undiscovered = set(by_score)
        for way, codes, places in (
            ("watchlist", [code for code in by_score if code in watchlist], None),
            ("longest_waiting", by_wait, settings.longest_waiting_slots),
            ("rival", [code for code in rivals if code in undiscovered], settings.rival_slots),
            ("quant_score", by_score, None),
        ):
            yield from islice(still_free((code, way) for code in codes), places)

    lines = {reason: line(reason) for reason in REASONS}

    def fill(reason: str, count: int) -> None:
        for code, detail in islice(lines[reason], max(0, min(count, room - len(chosen)))):
            chosen[code] = (reason, detail)

    for reason in REASONS:
        fill(reason, getattr(slots, reason) - taken.get(reason, 0))
    for reason in _SPARE_SLOTS_GO_TO:
        fill(reason, slots.total)

    # Position is the order of evaluation, so a short budget reaches watched stocks first.
    rows = [(code, reason, detail) for code, (reason, detail) in chosen.items()]
    rows.sort(key=lambda row: (row[0] not in watchlist, REASONS.index(row[1])))
    schema = dict.fromkeys(("code", "reason", "detail"), pl.String)
    return pl.DataFrame(rows, schema, orient="row").with_row_index("position", offset=1)
