"""bt's equal parts of given picks, in fractional shares."""

from collections.abc import Callable, Generator
from pathlib import Path

import bt
import numpy as np
import pandas as pd


def simulate(folder: str) -> Generator[Callable[[], pd.Series], pd.Series, None]:
    """The side that `benchmarks.side` times. It trades at the close of each screened day."""
    given = np.load(Path(folder, "market.npz"))
    closes = pd.DataFrame(given["closes"], pd.DatetimeIndex(given["days"])).rename(columns=str)
    picked = pd.DataFrame(given["picked"], closes.index[given["screened"]], closes.columns)

    def work() -> pd.Series:
        steps = [
            bt.algos.RunOnDate(*picked.index),
            bt.algos.SelectWhere(picked),
            bt.algos.WeighEqually(),
            bt.algos.Rebalance(),
        ]
        test = bt.Backtest(bt.Strategy("picks", steps), closes, integer_positions=False)
        test.run()
        return test.strategy.prices[closes.index]

    values = yield work
    np.save(Path(folder, "theirs.npy"), values.to_numpy() / values.iloc[0])
