"""One night's features and scores as a careful pandas user would write them, on wide tables.

It handles splits, halts and year-to-date statements. It does not judge suspect prices, apply
corrections, or settle which share basis a figure near a split is on. It computes the metrics that
are scored by default, which are half of Meigara's, and seeks no outlying quarters.
"""

from collections.abc import Callable, Generator
from pathlib import Path

import numpy as np
import pandas as pd

PILLARS = {
    "value": (
        0.30,
        [
            "core_earnings_yield",
            "core_forecast_yield",
            "book_to_price",
            "cash_flow_yield",
            "dividend_yield",
        ],
    ),
    "quality": (0.25, ["core_roe", "operating_margin", "equity_ratio", "accruals"]),
    "growth": (0.20, ["sales_growth", "core_profit_growth", "core_forecast_growth"]),
    "momentum": (0.15, ["return_60", "return_120", "momentum_12_1", "drawdown"]),
    "stability": (0.10, ["volatility_60"]),
}
METRICS = [metric for _, metrics in PILLARS.values() for metric in metrics]
LOWER_IS_BETTER = ["accruals", "volatility_60"]
FLOWS = ["sales", "operating_profit", "ordinary_profit", "net_income", "operating_cash_flow"]
FINANCE = "銀行|保険|証券|金融"


def night(folder: str) -> Generator[Callable[[], pd.DataFrame], pd.DataFrame, None]:
    """The side that `benchmarks.side` times. Its input is in memory."""
    names = ("listings", "prices", "splits", "statements")
    tables = [pd.read_parquet(Path(folder, f"{name}.parquet")) for name in names]
    result = yield lambda: scores(features(*tables))
    result.reset_index().to_parquet(Path(folder, "theirs.parquet"))


def features(
    listings: pd.DataFrame, prices: pd.DataFrame, splits: pd.DataFrame, statements: pd.DataFrame
) -> pd.DataFrame:
    """A row for each listed stock."""
    wide = prices.pivot(index="date", columns="code", values=["close", "traded_value"])
    ratios = splits.pivot(index="date", columns="code", values="split_ratio")
    bases = ratios.reindex(columns=wide["close"].columns).fillna(1).cumprod()
    basis = bases.reindex(wide.index, method="ffill").fillna(1)
    adjusted = wide["close"] * basis
    price = adjusted.ffill(limit=5)
    today, history = price.iloc[-1], adjusted.notna().cummax().sum()
    returns = price.iloc[-61:].pct_change()
    rows = listings.set_index("code").assign(
        close=today / basis.iloc[-1],
        history_days=history,
        has_traded=adjusted.iloc[-5:].notna().any(),
        return_60=today / price.iloc[-61] - 1,
        return_120=today / price.iloc[-121] - 1,
        momentum_12_1=price.iloc[-21] / price.iloc[-251] - 1,
        drawdown=today / price.iloc[-250:].max() - 1,
        volatility_60=(returns.std() * np.sqrt(252)).where(
            (history > 60) & (returns.count() >= 40)
        ),
        traded_value_20=wide["traded_value"].iloc[-20:].fillna(0).median().where(history >= 20),
    )
    known = fundamentals(statements, bases).reindex(rows.index)
    cap = rows["close"] * known["shares"]
    equity, assets = known["equity"], known["total_assets"]
    core, is_financial = known["core_ttm"], rows["sector"].str.contains(FINANCE)
    has_thin_equity = (equity / assets < 0.1) & ~is_financial
    return rows.assign(
        is_financial=is_financial,
        market_cap=cap,
        equity=equity,
        statement_age_days=(wide.index[-1] - known["disclosed_on"]).dt.days,
        core_earnings_yield=core / cap,
        core_forecast_yield=known["forecast"] / cap,
        book_to_price=equity / cap,
        cash_flow_yield=known["operating_cash_flow_ttm"] / cap,
        dividend_yield=known["dividend"] / rows["close"],
        core_roe=(core / equity).where((equity > 0) & ~has_thin_equity),
        operating_margin=known["operating_profit_ttm"] / known["sales_ttm"],
        equity_ratio=equity / assets,
        accruals=known["accrued"] / assets,
        sales_growth=growth(known["sales_ttm"], known["sales_before"]),
        core_profit_growth=growth(core, known["core_before"]),
        core_forecast_growth=growth(known["forecast"], known["last_year"]),
    )


def fundamentals(statements: pd.DataFrame, basis: pd.DataFrame) -> pd.DataFrame:
    """Each company's latest figures, with shares and dividends on the last day's basis."""
    reports = statements.dropna(subset="period_end").reset_index(drop=True)
    by_code, flows = reports.groupby("code"), reports[FLOWS]
    is_year = (reports["period_end"] - reports["period_start"]).dt.days > 355
    years = flows.where(is_year, axis=0).groupby(reports["code"]).ffill()
    ttm = (flows + years - by_code[FLOWS].shift(4)).mask(is_year, flows, axis=0)
    ttm["core"] = capped(ttm["net_income"], ttm["ordinary_profit"])
    stock, bases = basis.columns.get_indexer(reports["code"]), basis.to_numpy()

    def splits_since(days: pd.Series) -> np.ndarray:
        day = basis.index.searchsorted(days, side="right") - 1
        return bases[-1, stock] / np.where(day < 0, 1, bases[day, stock])

    since = splits_since(reports["disclosed_on"])
    stated = reports["dividend_per_share"].where(since == splits_since(reports["period_start"]))
    dividend = stated.fillna(reports["dividend_total"] / reports["shares_outstanding"])
    before = ttm[["sales", "core"]].groupby(reports["code"]).shift(4)
    figures = reports[["code", "disclosed_on", "equity", "total_assets"]].assign(
        shares=reports["shares_outstanding"] * since,
        dividend=dividend / since,
        accrued=ttm["net_income"] - ttm["operating_cash_flow"],
        last_year=capped(years["net_income"], years["ordinary_profit"]),
    )
    # `last` passes over NaN, so infinity marks a latest period that has no twelve months.
    unknown = flows.mask(flows.notna(), np.inf).assign(core=np.inf)
    figures["accrued"] = figures["accrued"].fillna(unknown["operating_cash_flow"])
    ttm, before = (
        ttm.fillna(unknown).add_suffix("_ttm"),
        before.fillna(unknown).add_suffix("_before"),
    )
    figures = pd.concat([figures, ttm, before], axis=1)
    lines = statements.groupby("code")[["forecast_net_income", "forecast_ordinary_profit"]].last()
    forecast = capped(lines["forecast_net_income"], lines["forecast_ordinary_profit"])
    return figures.groupby("code").last().replace(np.inf, np.nan).assign(forecast=forecast)


def capped(net: pd.Series, ordinary: pd.Series) -> pd.Series:
    """Net income, at most what ordinary profit leaves after tax."""
    return net.clip(upper=np.minimum(0.8 * ordinary, ordinary))


def growth(new: pd.Series, old: pd.Series) -> pd.Series:
    """The change over the size of the old figure."""
    return ((new - old) / old.abs()).where(old != 0)


def robust_z(values: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Deviations from each group's median, in scaled MADs or else scaled mean deviations."""
    deviation = values - values.groupby(groups).transform("median")
    sizes = deviation.abs().groupby(groups)
    mad = sizes.transform("median")
    spread = (mad * 1.4826).where(mad > 0, sizes.transform("mean") * 1.2533)
    return (deviation / spread).mask(deviation == 0, 0)


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """The features with their scores, the filters' verdict and the percentile."""
    values, sector = rows[METRICS].copy(), rows["sector"]
    counts = pd.DataFrame(dict(values.notna().mean() >= 0.5), index=rows.index)
    values.loc[rows["is_financial"], ["cash_flow_yield", "accruals"]] = np.nan
    counts.loc[rows["is_financial"], ["cash_flow_yield", "accruals"]] = False
    values.loc[values["book_to_price"] <= 0, "book_to_price"] = np.nan
    has_peers = values.groupby(sector).transform("count") >= 8
    z = robust_z(values, sector).where(has_peers, robust_z(values, pd.Series(0, rows.index)))
    z[LOWER_IS_BETTER] *= -1
    scored = 50 + z.clip(-3, 3) * 50 / 3
    parts = scored.fillna(50).where(counts)
    total = sum(weight * parts[names].mean(axis=1).fillna(50) for weight, names in PILLARS.values())
    passes = rows.eval(
        "has_traded and history_days >= 120 and statement_age_days < 400 and close >= 100 "
        "and traded_value_20 >= 50e6 and market_cap >= 5e9 and equity > 0"
    )
    percentile = 100 * total[passes].iloc[::-1].rank(method="first", pct=True)
    return rows.join(scored.add_suffix("_score")).assign(
        quant_score=total, hard_pass=passes, percentile=percentile
    )
