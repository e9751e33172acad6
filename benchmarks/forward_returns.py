"""Forward returns at three horizons and their daily IC, beside alphalens-reloaded.

The two define a return differently, and treat gaps differently. So the market is given no gaps,
and each open is set to the last close, which makes the returns the same. Meigara measures excess
over a sector's median and alphalens over its mean, so after the timing the ICs are compared over
the mean.
"""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import LAST_DAY, Row, market_home, timed
from meigara.learning.ic import daily_ic
from meigara.learning.outcomes import against_peers, forward_returns
from meigara.learning.tables import HORIZONS
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace


def rows(scratch: Path) -> Iterable[Row]:
    """Time both sides, and fail unless their numbers agree."""
    home, folder = market_home(scratch), scratch / "forward-returns"
    folder.mkdir(exist_ok=True)
    _panel(home).write_parquet(folder / "panel.parquet")
    theirs = timed("benchmarks.peers.forward_returns:alphalens_side", folder, peer="alphalens")
    ours = timed("benchmarks.forward_returns:our_side", home, folder)
    yield Row("Forward returns at three horizons, and daily IC", "alphalens", ours, theirs)


def our_side(home: str, folder: str) -> Generator[Callable[[], object], dict, None]:
    """The calls that a night makes for its outcomes, and the scorecard for an IC."""
    workspace, panel = Workspace.load(home), pl.read_parquet(Path(folder, "panel.parquet"))
    market, settings = workspace.market("jp"), workspace.settings.learning
    bars = panel.select("code", "date", "adj_open", "adj_close", stretch=pl.col("code").rle_id())
    scored = panel.select("date", "code", "sector", "factor").sort("date", "code")
    abroad = pl.DataFrame(schema={"date": pl.Date, "stock_return": pl.Float64})
    del panel

    def work() -> dict[int, pl.DataFrame]:
        by_sector = scored.cast({"sector": pl.Categorical})
        returns, outcomes = forward_returns(by_sector, bars, market, HORIZONS), {}
        for horizon in HORIZONS:
            own = returns.select(*scored.columns, stock_return=f"return_{horizon}")
            outcomes[horizon] = against_peers(own, abroad, settings.min_peers)
            daily_ic(outcomes[horizon], ["factor"], settings.min_stocks)
        return outcomes

    for horizon, outcomes in (yield work).items():
        _require_agreement(outcomes, horizon, Path(folder))


def _require_agreement(outcomes: pl.DataFrame, horizon: int, folder: Path) -> None:
    column, own = f"{horizon}D", pl.col("stock_return")
    theirs = pl.read_parquet(folder / "returns.parquet", columns=["date", "code", column])
    both = theirs.join(outcomes.select("date", "code", "sector", "factor", own), ["date", "code"])
    np.testing.assert_equal(both.height, theirs.height)
    np.testing.assert_allclose(both["stock_return"], both[column], atol=1e-12)
    over_mean = both.with_columns(excess_return=own - own.mean().over("date", "sector"))
    their_ic = pl.read_parquet(folder / "ic.parquet")[column]
    np.testing.assert_allclose(daily_ic(over_mean, ["factor"], 2)["ic"], their_ic, atol=1e-9)


def _panel(home: Path) -> pl.DataFrame:
    """Every stock on every day, by code and date, with its sector and a score."""
    workspace = Workspace.load(home)
    with reading(workspace) as store:
        known = MarketContext(workspace, store, workspace.market("jp")).as_of(LAST_DAY)
        prices, listings = known.prices(), known.listings()
    close = pl.col("close") * pl.col("split_ratio").cum_prod().over("code")
    filled = pl.col("adj_close").forward_fill().backward_fill().over("code")
    panel = (
        listings.select("code", "sector")
        .unique("code")
        .join(prices.select("date").unique(), how="cross")
        .join(prices.select("code", "date", adj_close=close), ["code", "date"], "left")
        .sort("code", "date")
        .with_columns(filled)
    )
    factor = np.random.default_rng(0).standard_normal(panel.height)
    return panel.with_columns(adj_open=pl.col("adj_close").shift().over("code"), factor=factor)
