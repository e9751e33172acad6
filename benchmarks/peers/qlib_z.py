"""qlib's robust `CSZScoreNorm`, which standardises each day's cross-section."""

from collections.abc import Callable, Generator
from pathlib import Path

import pandas as pd
from qlib.data.dataset.processor import CSZScoreNorm


def normalise(folder: str) -> Generator[Callable[[], pd.DataFrame], pd.DataFrame, None]:
    """The side that `benchmarks.side` times. Its input is in memory."""
    rows = pd.read_parquet(Path(folder, "metrics.parquet")).drop(columns="sector")
    rows = rows.set_index(["date", "code"]).rename_axis(["datetime", "instrument"])
    result = yield lambda: CSZScoreNorm(method="robust")(rows.copy(deep=False))
    result.reset_index(drop=True).to_parquet(Path(folder, "theirs.parquet"))
