"""Filling the night's slots from the four lines."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from meigara.rotation.queue import DISCLOSURES
from meigara.rotation.rows import Chosen, Waiting
from meigara.settings.markets import Slots
from meigara.settings.rotation import RotationSettings

REASONS = ("event", "overdue", "discovery", "revival")
_SPARE_SLOTS_GO_TO = ("discovery", "overdue", "event", "revival")


def choose(
    queue: Iterable[Waiting],
    watchlist: Collection[str],
    rivals: Sequence[str],
    slots: Slots,
    settings: RotationSettings,
    *,
    is_free: bool = False,
) -> list[Chosen]:
    """The night's stocks, in the order of evaluation: a short budget reaches watched ones first.

    1. Where an evaluation `is_free`, every stock with a disclosure is chosen, and takes no slot.
    2. Watched stocks with results take the event slots, and those of other lines if need be.
    3. Each reason fills its own slots from the head of its line. A stock takes one slot at most.
    4. Spare slots pass to discovery, then overdue, event and revival. With nobody waiting they
       stay unspent.

    `rivals` are competitors of top companies, the most interesting first.
    """
    members: dict[str, list[Waiting]] = {reason: [] for reason in REASONS}
    for each in queue:
        if each.place:
            members[each.line].append(each)
    disclosed = [
        Chosen(each.code, "event", each.detail)
        for each in members["event"]
        if each.detail in DISCLOSURES
    ]
    chosen = {each.code: each for each in disclosed} if is_free else {}
    room, beside_slots = len(chosen) + slots.total, len(chosen)
    reported = [each for each in disclosed if each.code in watchlist and each.detail == "results"]
    chosen |= {each.code: each for each in reported[: slots.total]}
    taken = {"event": len(chosen) - beside_slots}

    def line(reason: str) -> Iterator[Chosen]:
        if reason == "discovery":
            return _discoveries(members[reason], watchlist, rivals, settings, chosen)
        return (Chosen(x.code, reason, x.detail) for x in members[reason] if x.code not in chosen)

    lines = {reason: line(reason) for reason in REASONS}

    def fill(reason: str, count: int) -> None:
        for each in islice(lines[reason], max(0, min(count, room - len(chosen)))):
            chosen[each.code] = each

    for reason in REASONS:
        fill(reason, getattr(slots, reason) - taken.get(reason, 0))
    for reason in _SPARE_SLOTS_GO_TO:
        fill(reason, slots.total)
    return sorted(chosen.values(), key=lambda x: (x.code not in watchlist, REASONS.index(x.reason)))


def _discoveries(
    line: Sequence[Waiting],
    watchlist: Collection[str],
    rivals: Sequence[str],
    settings: RotationSettings,
    chosen: Collection[str],
) -> Iterator[Chosen]:
    """Watched stocks, a few that have waited longest, a few rivals, and then the best by score."""
    by_score = [each.code for each in line]
    by_wait = [code for _, code in sorted((each.waiting_since, each.code) for each in line)]
    for way, codes, places in (
        ("watchlist", (code for code in by_score if code in watchlist), None),
        ("longest_waiting", by_wait, settings.longest_waiting_slots),
        ("rival", (code for code in rivals if code in by_score), settings.rival_slots),
        ("quant_score", by_score, None),
    ):
        still_free = (Chosen(code, "discovery", way) for code in codes if code not in chosen)
        yield from islice(still_free, places)
