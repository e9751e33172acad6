"""From features to robust scores, pillars, `quant_score` and percentiles.

Each group of peers is a row of a matrix, padded with NaN, so that one sort finds every median.
"""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
import polars as pl
from numpy.typing import NDArray

from meigara.errors import InputError
from meigara.screening.definitions import NOISE, SCORE_DECIMALS, with_is_financial
from meigara.screening.filters import with_filters
from meigara.screening.pillars import NEUTRAL, is_common, scorable, suits
from meigara.screening.tables import FEATURE_COLUMNS, SCORE_COLUMNS
from meigara.settings.markets import Filters
from meigara.settings.screening import PILLARS, ScreeningSettings

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# These make either deviation an estimate of a normal distribution's standard deviation.
_MAD_SCALE, _MEAN_DEVIATION_SCALE = 1.4826, 1.2533
# So few that a metric's matrices stay in the processor's cache.
_ROWS_AT_A_TIME = 60_000
_MAX_Z = 3


def require_known_metrics(settings: ScreeningSettings, own: Collection[str]) -> None:
    """Refuse a configured metric that is neither a feature nor one of the user's `own`."""
    known = {*own, *(name for name, dtype in FEATURE_COLUMNS.items() if dtype.is_numeric())}
    if unknown := [name for name in settings.metrics if name not in known]:
        raise InputError(
            f"Unknown metric {unknown[0]} in [screening.metrics]. "
            f"Remove it, or name one of {', '.join(sorted(known))}."
        )


def scores(features: pl.DataFrame, settings: ScreeningSettings, limits: Filters) -> pl.DataFrame:
    """`SCORE_COLUMNS` for `features`, which must be sorted by date and code.

    1. A metric scores `50 + z x 50/3`, among the companies that it suits.
    2. A pillar is the mean over its metrics that suit the company and that half of the day's
       stocks have, or 50 with none. One that has no score counts as 50.
    3. `quant_score` is the pillars' weighted sum. A stock that fails a filter keeps its scores.
    """
    metrics = {name: metric for name, metric in settings.metrics.items() if metric.pillar != "none"}
    features = with_is_financial(features)
    values = features.select("date", "sector", *map(scorable, metrics))
    z = robust_z(values, list(metrics), settings.min_peers)
    scored = features.with_columns(
        _score(pl.lit(-z[name] if metric.lower_is_better else z[name])).alias(f"{name}_score")
        for name, metric in metrics.items()
    )
    common = features.group_by("date", maintain_order=True).agg(map(is_common, metrics))
    common = common[features["date"].rle_id()]
    counts = features.select((suits(name) & common[name]).alias(name) for name in metrics)
    scored = scored.with_columns(
        _pillar(
            scored, counts.select(name for name in metrics if metrics[name].pillar == pillar)
        ).alias(f"{pillar}_score")
        for pillar in PILLARS
    )
    weighted = (pl.col(f"{pillar}_score") * weight for pillar, weight in settings.weights)
    ranked = (
        with_filters(scored, limits)
        .with_columns(quant_score=reduce(add, weighted).round(SCORE_DECIMALS))
        .with_columns(percentile=_percentile())
    )
    return pl.concat(
        [pl.DataFrame(schema=SCORE_COLUMNS), ranked.drop("is_financial")], how="diagonal"
    )


def _score(z: pl.Expr) -> pl.Expr:
    return NEUTRAL + z.clip(-_MAX_Z, _MAX_Z) * (NEUTRAL / _MAX_Z)


def _pillar(scored: pl.DataFrame, counts: pl.DataFrame) -> pl.Series:
    """The mean score of the metrics that `counts` marks. Polars divides a constant inexactly."""
    total, count = np.zeros((2, scored.height))
    for marks in counts:
        total += scored[f"{marks.name}_score"].fill_null(NEUTRAL).to_numpy() * marks.to_numpy()
        count += marks.to_numpy()
    return pl.Series(np.divide(total, count, out=np.full_like(total, NEUTRAL), where=count > 0))


def _percentile() -> pl.Expr:
    """100 x rank / n among those that pass. Of equal scores, the earlier row ranks higher."""
    passing = pl.when(pl.col("fail_reason").is_null()).then("quant_score")
    place = passing.rank("ordinal", descending=True).over("date").cast(pl.Int64)
    count = passing.is_not_null().sum().over("date").cast(pl.Int64)
    return 100 * (count - place + 1) / count


def robust_z(rows: pl.DataFrame, metrics: Sequence[str], min_peers: int) -> pl.DataFrame:
    """`(x - median) / spread` of each metric, among the rows of one date and sector.

    Where fewer than `min_peers` of those have a value, the peers are the date's whole market.
    The spread is 1.4826 x MAD; if that is 0, 1.2533 x the mean absolute deviation from the
    median; if that is 0 too, z is 0. Null stays null. `rows` must be sorted by date.
    """
    z = np.empty((len(metrics), rows.height))

    def fill(start: int, stop: int) -> None:
        peers = _Peers(rows[start:stop])
        for out, metric in zip(z, metrics, strict=True):
            values = rows[metric][start:stop].cast(pl.Float64).to_numpy()
            out[start:stop] = peers.z(values, min_peers)

    dates = rows["date"]
    cuts = [*dates.search_sorted(dates[::_ROWS_AT_A_TIME], side="left").unique().sort(), len(dates)]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        list(pool.map(lambda ends: fill(*ends), pairwise(cuts)))
    return pl.DataFrame(dict(zip(metrics, z, strict=True)), nan_to_null=True)


class _Peers:
    """Some days' rows, grouped by day and by day and sector."""

    def __init__(self, rows: pl.DataFrame) -> None:
        day = rows["date"].rle_id().to_numpy().astype(np.int64)
        sector = (
            rows["sector"]
            .fill_null("")
            .cast(pl.Categorical)
            .to_physical()
            .to_numpy()
            .astype(np.int64)
        )
        self._sectors = _Groups(day << 32 | sector)
        self._markets = _Groups(day)
        self._market_of_sector = np.empty(self._sectors.count, np.int64)
        self._market_of_sector[self._sectors.of_row] = day

    def z(self, values: Floats, min_peers: int) -> Floats:
        count, centre, spread = figures = self._sectors.measure(values)
        if (thin := (count > 0) & (count < min_peers)).any():
            figures[:, thin] = self._markets.measure(values)[:, self._market_of_sector[thin]]
        group = self._sectors.of_row
        z: Floats = (values - centre.take(group)) / spread.take(group)
        return z


class _Groups:
    """Rows with equal keys. Groups of like size share a matrix, so that little of it is padding."""

    def __init__(self, keys: Integers) -> None:
        order = keys.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sizes = np.diff(starts, append=len(keys))
        self.count = len(starts)
        self.of_row = np.empty_like(order)
        self.of_row[order] = np.repeat(np.arange(self.count), sizes)
        self._matrices = []
        size_classes = np.ceil(np.log2(sizes))
        for size_class in np.unique(size_classes):
            groups = np.flatnonzero(size_classes == size_class)
            column = np.arange(sizes[groups].max())
            members = order.take(starts[groups, None] + column, mode="clip")
            self._matrices.append((groups, np.where(column < sizes[groups, None], members, -1)))

    def measure(self, values: Floats) -> Floats:
        """Three rows: each group's number of values, their median, and their spread."""
        figures, padded = np.empty((3, self.count)), np.append(values, np.nan)
        for groups, members in self._matrices:
            figures[:, groups] = _measure(padded.take(members))
        return figures


def _measure(matrix: Floats) -> tuple[Integers, Floats, Floats]:
    count = matrix.shape[1] - np.isnan(matrix).sum(axis=1)
    centre = _median(matrix, count)
    deviations = np.abs(matrix - centre[:, None])
    spread = _median(deviations, count) * _MAD_SCALE
    # A spread made of rounding errors would blow them up into whole scores.
    noise = NOISE * (1 + np.abs(centre))
    if (flat := spread <= noise).any():
        # A running sum of sorted values has the same bits however much padding follows them.
        totals = np.nancumsum(deviations[flat], axis=1)[:, -1]
        spread[flat] = totals / count[flat] * _MEAN_DEVIATION_SCALE
    return count, centre, np.where(spread <= noise, np.inf, spread)


def _median(matrix: Floats, count: Integers) -> Floats:
    """Sort each row in place, which leaves its NaN last, and take the middle of its values."""
    matrix.sort(axis=1)
    row = np.arange(len(matrix))
    return (matrix[row, (count - 1) // 2] + matrix[row, count // 2]) / 2
