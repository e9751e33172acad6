"""Filling the night's slots from the four lines."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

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
) -> pl.DataFrame:
    """The night's `position, code, reason, detail`.

    Each reason fills its own slots from the head of its line, and a stock takes one slot at most.
    Spare slots pass to discovery, then overdue, event and revival; with nobody waiting they stay
    unspent. `rivals` are competitors of top companies, the most interesting first.
    """
    chosen: dict[str, tuple[str, str | None]] = {}
    free = queue.drop_nulls("place")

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
        for code, detail in islice(lines[reason], count):
            chosen[code] = (reason, detail)

    for reason in REASONS:
        fill(reason, getattr(slots, reason))
    for reason in _SPARE_SLOTS_GO_TO:
        fill(reason, slots.total - len(chosen))

    # Position is the order of evaluation, so a short budget reaches watched stocks first.
    rows = [(code, reason, detail) for code, (reason, detail) in chosen.items()]
    rows.sort(key=lambda row: (row[0] not in watchlist, REASONS.index(row[1])))
    schema = dict.fromkeys(("code", "reason", "detail"), pl.String)
    return pl.DataFrame(rows, schema, orient="row").with_row_index("position", offset=1)
