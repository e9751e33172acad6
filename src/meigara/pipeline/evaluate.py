"""The night's evaluation step."""

from collections.abc import Collection
from datetime import date

from meigara.market.history import MarketHistory
from meigara.pipeline import dossiers
from meigara.pipeline.desk import Desk
from meigara.pipeline.verdicts import Verdicts
from meigara.storage import selections


def evaluate(
    desk: Desk,
    day: date,
    history: MarketHistory,
    codes: Collection[str] | None = None,
    max_usd: float | None = None,
) -> None:
    """Settle every stock of the day's selection that is neither evaluated nor submitted."""
    chosen = selections.of_day(desk.store, desk.market.id, desk.track, day)
    waiting = [
        code
        for code, status in chosen.select("code", "status").iter_rows()
        if status not in ("evaluated", "submitted") and (codes is None or code in codes)
    ]
    verdicts = Verdicts(desk, desk.track, day)
    if desk.track == "rules":
        for dossier in dossiers.gather(desk, day, history, waiting):
            verdicts.by_rules(dossier)
    else:
        for code in waiting:
            verdicts.settle(code, "left_out", "no_key", "No model can be reached yet.")


def collect_late_replies(desk: Desk) -> None:
    """Store the replies of batches that have ended since an earlier run."""
