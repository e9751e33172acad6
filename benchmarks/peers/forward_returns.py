"""alphalens-reloaded's side of `benchmarks.forward_returns`."""

from collections.abc import Callable, Generator
from pathlib import Path

import pandas as pd
from alphalens.performance import factor_information_coefficient
from alphalens.utils import get_clean_factor_and_forward_returns


def alphalens_side(folder: str) -> Generator[Callable[[], object], tuple, None]:
    """Its usual two calls, with the trimming of outliers off, since Meigara does none."""
    panel = pd.read_parquet(Path(folder, "panel.parquet")).astype({"date": "datetime64[ns]"})
    prices = panel.pivot(index="date", columns="code", values="adj_close")
    sectors = panel.groupby("code")["sector"].first().to_dict()
    factor = panel.set_index(["date", "code"])["factor"].sort_index()
    del panel

    def work() -> tuple[pd.DataFrame, pd.DataFrame]:
        returns = get_clean_factor_and_forward_returns(
            factor, prices, groupby=sectors, periods=(5, 20, 60), filter_zscore=None
        )
        return returns, factor_information_coefficient(returns, group_adjust=True)

    returns, ic = yield work
    returns = returns.rename_axis(["date", "code"]).reset_index()
    returns.assign(date=returns["date"].dt.date).to_parquet(Path(folder, "returns.parquet"))
    ic.dropna().to_parquet(Path(folder, "ic.parquet"), index=False)
