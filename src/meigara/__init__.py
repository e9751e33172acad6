"""Meigara: nightly stock evaluation for Tokyo and US markets.

The names in `__all__` are the whole public Python surface. Every other module is internal.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from meigara.errors import InputError, MeigaraError

if TYPE_CHECKING:
    from datetime import date
    from pathlib import Path
    from typing import Literal

    import polars as pl

    from meigara.settings.markets import MarketId

__all__ = ["InputError", "MeigaraError", "query", "run"]


def query(sql: str, *, home: Path | str = ".") -> pl.DataFrame:
    """The rows of one SELECT over the views of the workspace in `home`, as `meigara sql` gives."""
    from meigara.night.steps import DAILY_TABLES
    from meigara.storage import views
    from meigara.storage.access import reading
    from meigara.workspace import Workspace

    with reading(Workspace.load(home)) as store:
        return views.query(store, DAILY_TABLES, sql)


def run(
    market: MarketId,
    day: date | None = None,
    *,
    force: bool = False,
    home: Path | str = ".",
) -> Literal["completed", "skipped"]:
    """Run a market's night in this process, as `meigara run --direct` does.

    It waits for its turn while another process writes to the workspace.
    Raises `InputError` for a market or day that cannot be run, and `MeigaraError` for a failed run.
    """
    from meigara.night.night import run_night
    from meigara.notify.messages import load_for_run
    from meigara.settings.markets import MARKET_IDS

    if market not in MARKET_IDS:
        raise InputError(f"{market!r} is no market. Name {' or '.join(MARKET_IDS)}.")
    return run_night(load_for_run(home, market), market, day, force=force).status
