"""One night's features and scores, beside a wide-table pandas version.

Both sides start from the same long tables in memory, and end with every scored metric, its score,
the filters and the percentile. `benchmarks/peers/pandas_night.py` says what that side leaves out.
"""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from benchmarks import harness
from benchmarks.harness import LAST_DAY, Row, timed
from meigara.market.history import MarketHistory, listed_on
from meigara.screening.bars import adjusted_bars
from meigara.screening.features import features
from meigara.screening.scores import scores
from meigara.screening.steps import load_market
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace

_REPEATS = 7
_CHECKED = ("quant_score", "hard_pass", "percentile")


def rows(scratch: Path) -> Iterator[Row]:
    """Time both sides, and check that they agree."""
    folder, home = scratch / "night-features", harness.market_home(scratch)
    folder.mkdir(parents=True, exist_ok=True)
    history = _history(home)
    tables = {
        "listings": listed_on(history.listings, [LAST_DAY]).select("code", "sector"),
        "prices": history.prices.select("code", "date", "close", "traded_value"),
        "splits": history.splits,
        "statements": history.statements,
    }
    for name, table in tables.items():
        table.cast({pl.Date: pl.Datetime}).write_parquet(folder / f"{name}.parquet")
    ours = timed("benchmarks.night_features:night", home, folder, repeats=_REPEATS)
    theirs = timed("benchmarks.peers.pandas_night:night", folder, peer="pandas", repeats=_REPEATS)
    checked = (*Workspace.load(home).settings.screening.metrics, *_CHECKED)
    found, expected = (
        pl.read_parquet(folder / f"{side}.parquet").select("code", pl.col(checked).cast(pl.Float64))
        for side in ("ours", "theirs")
    )
    assert_frame_equal(found, expected, rel_tol=1e-9, abs_tol=1e-9)
    yield Row("One night's features and scores", "wide tables in pandas", ours, theirs)


def night(home: str, folder: str) -> Generator[Callable[[], pl.DataFrame], pl.DataFrame, None]:
    """Meigara's side."""
    history, settings = _history(Path(home)), Workspace.load(home).settings

    def work() -> pl.DataFrame:
        found = features(history, adjusted_bars(history), [LAST_DAY])
        return scores(found, settings.screening, history.market.settings.filters)

    result = yield work
    result.write_parquet(Path(folder, "ours.parquet"))


def _history(home: Path) -> MarketHistory:
    workspace = Workspace.load(home)
    with reading(workspace) as store:
        return load_market(
            MarketContext(workspace, store, workspace.market("jp")), [LAST_DAY]
        ).history
