from datetime import date

import polars as pl
import pytest
from tests.support.markets import LAST, invent, store_market

from meigara.market.tables import FLOW_ITEMS, FORECAST_ITEMS
from meigara.sources.synthetic import synthetic_market
from meigara.storage.as_of import AsOf

both_markets = pytest.mark.parametrize("market", ["jp", "us"])
CLOSE = pl.col("close")


def adjusted(prices):
    return prices.with_columns(adjusted=CLOSE * pl.col("split_ratio").cum_prod().over("code"))


def daily_moves(prices):
    rows = adjusted(prices).drop_nulls("close")
    return rows.with_columns(move=pl.col("adjusted").pct_change().over("code"))


def book_to_price_ic(invented):
    """The mean rank correlation of book to price with the next 20 days' return."""
    equity = invented.statements.drop_nulls("equity").sort("disclosed_on")
    later = (pl.col("adjusted").shift(-20) / pl.col("adjusted")).over("code")
    rows = (
        adjusted(invented.prices)
        .with_columns(later=later)
        .filter(pl.col("date").is_in(invented.days[::20]))
        .sort("date")
        .join_asof(
            equity, left_on="date", right_on="disclosed_on", by="code", check_sortedness=False
        )
        .with_columns(cheap=pl.col("equity") / pl.col("shares_outstanding") / CLOSE)
        .drop_nulls(["later", "cheap"])
    )
    return rows.group_by("date").agg(pl.corr("cheap", "later", method="spearman"))["cheap"].mean()


def test_the_seed_decides_everything(workspace):
    def make(seed):
        return synthetic_market(workspace.market("jp"), stocks=30, days=30, last=LAST, seed=seed)

    assert all(map(pl.DataFrame.equals, make(1).tables().values(), make(1).tables().values()))
    assert not make(1).prices.equals(make(2).prices)


@both_markets
def test_bars_are_sound_and_on_trading_days(workspace, market):
    invented = invent(market, last=date(2026, 2, 15))  # a Sunday
    prices = invented.prices
    assert invented.days == workspace.market(market).calendar.days(invented.days[0], LAST)
    assert prices["date"].unique().sort().to_list() == invented.days
    assert len(invented.days) == 160
    ends = pl.col("open", "close")
    assert prices.filter(pl.any_horizontal(ends > pl.col("high"), ends < pl.col("low"))).is_empty()
    assert prices.filter(CLOSE.is_null() != (pl.col("volume") == 0)).is_empty()
    assert daily_moves(prices)["move"].abs().max() < 0.4


@both_markets
def test_even_a_small_market_has_every_awkward_case(market):
    invented = invent(market, stocks=20, days=130)
    assert invented.listings["listed_on"].count() == invented.listings["delisted_on"].count() == 1
    assert invented.prices.filter(pl.col("split_ratio") != 1).height == 1
    assert invented.prices.filter(CLOSE.is_null())["code"].n_unique() == 2  # halted and illiquid
    assert invented.statements["net_income"].min() < 0


@both_markets
def test_nothing_is_dated_outside_a_listing(market):
    invented = invent(market, stocks=200)
    for rows, day in ((invented.prices, "date"), (invented.statements, "disclosed_on")):
        day = pl.col(day)
        outside = (day < pl.col("listed_on")) | (day >= pl.col("delisted_on")) | (day > LAST)
        assert rows.join(invented.listings, "code").filter(outside).is_empty()


@both_markets
def test_share_counts_follow_splits(market):
    invented = invent(market, stocks=200)
    splits = invented.prices.filter(pl.col("split_ratio") != 1)
    assert splits.height == 10
    counts = invented.statements.drop_nulls("shares_outstanding")
    for code, day, ratio in splits.select("code", "date", "split_ratio").rows():
        own = counts.filter(code=code)
        before = own.filter(pl.col("disclosed_on") < day)["shares_outstanding"]
        after = own.filter(pl.col("disclosed_on") >= day)["shares_outstanding"]
        assert after.to_list() == pytest.approx([before[0] * ratio] * len(after))


def test_tokyo_reports_the_year_to_date_with_forecasts_and_half_yearly_cash_flow():
    statements = invent("jp").statements
    months = (pl.col("period_end") - pl.col("period_start")).dt.total_days() // 29
    shape = (
        statements.group_by(months=months)
        .agg(
            pl.col("sales", "operating_cash_flow", "dividend_per_share", "forecast_sales").count()
            > 0
        )
        .sort("months")
    )
    assert shape.rows() == [
        (None, False, False, False, True),
        (3, True, False, False, True),
        (6, True, True, False, True),
        (9, True, False, False, True),
        (12, True, True, True, True),
    ]


@both_markets
def test_two_full_years_are_known_on_the_first_day_and_valuations_are_ordinary(market):
    invented = invent(market, stocks=200)
    is_year = (pl.col("period_end") - pl.col("period_start")).dt.total_days() > 360
    years = invented.statements.filter(is_year, pl.col("disclosed_on") <= invented.days[0])
    first = invented.prices.filter(date=invented.days[0])
    assert years["code"].value_counts()["count"].min() >= 2
    assert set(years["code"]) == set(first["code"])
    latest = years.unique("code", keep="last").join(first, "code")
    per = latest["close"] * latest["shares_outstanding"] / latest["net_income"]
    assert 10 < per.median() < 30


def test_big_moves_come_on_heavy_volume():
    rows = daily_moves(invent("jp", stocks=200).prices)
    heavy = pl.col("traded_value") / pl.col("traded_value").median().over("code")
    assert rows.select(heavy.filter(pl.col("move").abs() > 0.1).median()).item() > 3


def test_cheapness_pays_only_where_the_signal_is_planted():
    assert abs(book_to_price_ic(invent("jp", stocks=600, days=260))) < 0.04
    assert book_to_price_ic(invent("jp", stocks=600, days=260, value_signal=0.5)) > 0.15


@both_markets
def test_the_largest_market_has_no_two_codes_or_names_alike(market):
    listings = invent(market, stocks=6000, days=1).listings
    assert listings["code"].n_unique() == listings["name"].n_unique() == 6000


def test_it_reads_back_from_a_store(workspace, store):
    invented = store_market(store, "us", stocks=20, days=30)
    assert AsOf(store, workspace.market("us"), LAST).prices().equals(invented.prices)


@pytest.mark.real_data
def test_no_name_or_code_is_a_real_companys(real_data):
    (file,) = (real_data / "jp").glob("listings.*")
    real = (
        pl.read_parquet(file)
        if file.suffix == ".parquet"
        else pl.read_csv(file, infer_schema=False)
    )
    invented = invent("jp", stocks=6000, days=1).listings
    assert not set(real["code"]) & set(invented["code"])
    assert not set(real["name"]) & {*invented["name"], *invented["name_en"]}


@both_markets
def test_the_wider_lines_fit_the_main_ones_and_one_stock_in_fifty_has_a_gain(market):
    invented = invent(market, stocks=50, days=300)
    rows, col = invented.statements, pl.col
    given = (*FLOW_ITEMS, "cash", "debt", *(FORECAST_ITEMS if market == "jp" else ()))
    assert all(rows[name].count() for name in given)
    impossible = (
        ~col("gross_profit").is_between("operating_profit", "sales"),
        col("debt") > col("total_assets") - col("equity"),
        col("cash") > col("total_assets"),
        col("buybacks", "capex", "depreciation", "interest_expense") < 0,
    )
    assert rows.filter(pl.any_horizontal(impossible)).is_empty()
    gains = rows.filter(col("net_income") - col("operating_profit") > 0.02 * col("sales"))
    assert gains["code"].n_unique() == 1


def test_a_year_of_ex_dates_pays_the_reported_dividend():
    invented = invent(stocks=10, days=500)
    years = invented.statements.drop_nulls("dividend_per_share")
    years = years.filter(pl.col("period_start") > invented.days[0])
    assert years["dividend_per_share"].sum() > 0
    for year in years.iter_rows(named=True):
        within = pl.col("date").is_between(year["period_start"], year["period_end"])
        paid = invented.prices.filter(within, code=year["code"])["dividend"]
        assert paid.sum() == pytest.approx(year["dividend_per_share"], abs=0.02)


def test_the_index_follows_the_market_cap_and_both_markets_agree_on_the_yen():
    tokyo, new_york = (invent(market, stocks=10, days=20) for market in ("jp", "us"))
    shares = tokyo.statements.drop_nulls("shares_outstanding").unique("code", keep="last")
    caps = tokyo.prices.join(shares, "code").group_by("date")
    cap = caps.agg(cap=CLOSE.dot("shares_outstanding")).sort("date")["cap"]
    topix = tokyo.indexes.filter(index="TOPIX")["close"]
    assert (topix / topix[0]).to_list() == pytest.approx((cap / cap[0]).to_list(), rel=1e-5)
    both = tokyo.indexes.join(new_york.indexes, ["index", "date"])
    assert both.height > 10
    assert both["close"].equals(both["close_right"])
