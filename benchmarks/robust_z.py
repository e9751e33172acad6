"""Robust z of 8 metrics on every day, beside qlib's `CSZScoreNorm`.

Meigara compares within sectors and falls back on the market, while qlib knows only the market.
The numbers are checked on a further, untimed call with every stock in one sector.
"""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from benchmarks import harness
from benchmarks.harness import DAYS, LAST_DAY, Row, timed
from meigara.screening.scores import robust_z
from meigara.screening.steps import compute_features, load_market
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace

METRICS = (
    *("earnings_yield", "book_to_price", "roe", "operating_margin"),
    *("sales_growth", "return_60", "drawdown", "volatility_60"),
)
_MIN_PEERS = 8
_SPAN_DAYS = 125


def rows(scratch: Path) -> Iterator[Row]:
    """Time both sides, and check that they agree."""
    folder = scratch / "robust-z"
    folder.mkdir(parents=True, exist_ok=True)
    metrics = _metrics(harness.market_home(scratch))
    metrics.with_columns(pl.col("date").cast(pl.Datetime)).write_parquet(folder / "metrics.parquet")
    ours = timed("benchmarks.robust_z:standardise", folder)
    theirs = timed("benchmarks.peers.qlib_z:normalise", folder, peer="qlib")

    found = robust_z(metrics.with_columns(sector=pl.lit("all")), METRICS, _MIN_PEERS)
    expected = pl.read_parquet(folder / "theirs.parquet")
    # On a market's first day every drawdown is 0. qlib then divides by zero.
    comparable = expected["drawdown"].is_not_null() & (metrics["date"] > metrics["date"][0])
    found = found.select(pl.all().clip(-3, 3))
    assert_frame_equal(found.filter(comparable), expected.filter(comparable), abs_tol=1e-9)
    yield Row(f"Robust z of 8 metrics, {DAYS} days", "qlib's `CSZScoreNorm`", ours, theirs, 5)


def standardise(folder: str) -> Generator[Callable[[], pl.DataFrame], pl.DataFrame, None]:
    """Meigara's side."""
    metrics = pl.read_parquet(Path(folder, "metrics.parquet")).cast({"date": pl.Date})
    yield lambda: robust_z(metrics, METRICS, _MIN_PEERS)


def _metrics(home: Path) -> pl.DataFrame:
    workspace, parts = Workspace.load(home), []
    with reading(workspace) as store:
        context = MarketContext(workspace, store, workspace.market("jp"))
        calendar = context.market.calendar
        days = calendar.days(calendar.shift(LAST_DAY, 1 - DAYS), LAST_DAY)
        for start in range(0, DAYS, _SPAN_DAYS):
            span = days[start : start + _SPAN_DAYS]
            features = compute_features(context, load_market(context, span), span)
            parts.append(features.select("date", "code", "sector", *METRICS))
    return pl.concat(parts)
