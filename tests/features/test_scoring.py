import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.screening import Screened

from meigara.storage.store import Store

scenarios("scoring.feature", "suspect_prices.feature", "data_check.feature")

COMPANIES = {
    "条件をすべて満たす": {},
    "株価が99円の": {"closes": [99] * 130, "shares_outstanding": 1e8},
    "上場して119日の": {"closes": [1000] * 119},
    "5日間売買のない": {"closes": [1000] * 130 + [None] * 5},
    "時価総額が49億円の": {"shares_outstanding": 4.9e6},
    "純利益18億円、経常利益10億円の": {"net_income": 18e8, "ordinary_profit": 10e8},
    "純利益を6億円と予想する": {"forecast_net_income": 6e8, "forecast_year_end": "2026-03-31"},
    "債務超過の": {"equity": -1e8},
    "株価100円、時価総額50億円、上場して120日の": {
        "closes": [100] * 120,
        "shares_outstanding": 5e7,
    },
}


@pytest.fixture
def market(workspace):
    # Opened without the workspace's lock, which the commands take.
    with Store(workspace.data_dir, writable=True) as store:
        yield Screened(workspace, store)


@given(parsers.re(f"(?P<kind>{'|'.join(COMPANIES)})会社がある"))
def a_company(market, kind):
    market.sound_company(**COMPANIES[kind])


@given("次の会社がある")
def companies(market, datatable):
    for code, profit in datatable[1:]:
        market.sound_company(code, net_income=float(profit) * 1e8)


@given("次の決算が開示されている")
def results(market, datatable):
    for *dates, sales in datatable[1:]:
        market.report(*dates, sales=float(sales))


@when(parsers.parse("{day} に1株が{ratio:d}株に分割され、終値が{close:d}円になる"))
def a_split(market, day, ratio, close):
    market.bar(day, close, split_ratio=ratio)


@when(parsers.parse("{day} の終値が{close:d}円と記録される"))
def a_close(market, day, close):
    market.bar(day, close)


@when(parsers.parse("{day} までの{count:d}日間、終値が{close:d}円と記録される"))
def a_level(market, day, count, close):
    market.closes([close] * count, last=day)


@when(parsers.parse('"{command}" を実行する'))
def a_command(market, meigara, command):
    market.save()
    assert meigara(*command.split()).code == 0


@then(parsers.parse('"{command}" は "{words}" と断られる'))
def a_refusal(market, meigara, command, words):
    market.save()
    ran = meigara(*command.split())
    assert ran.code == 2
    assert words in ran.err


@when(parsers.parse("{day} に、分割の記録なしで株式数が{times:d}倍と開示される"))
def a_share_count(market, day, times):
    count = 1e7 * times
    market.report(day, "2025-04-01", "2025-12-31", shares_outstanding=count, equity=5e9)


@then(parsers.parse('"{command}" は "{words}" と言う'))
def an_answer(market, meigara, command, words):
    market.save()
    assert words in meigara(*command.split()).out


@then(parsers.parse('パーセンタイルはコード順に "{expected}" である'))
def percentiles(market, expected):
    assert market.scores()["percentile"].to_list() == list(map(float, expected.split(",")))


@then(parsers.parse("{day} の {feature} は {expected:g} である"))
def a_feature(market, day, feature, expected):
    assert market.row(day)[feature] == pytest.approx(expected)


@then(parsers.parse("{day} の {feature} は不明である"))
def an_unknown_feature(market, day, feature):
    assert market.row(day)[feature] is None


@then(parsers.parse('{day} は "{reason}" で足切りされる'))
def filtered(market, day, reason):
    row = market.row(day)
    assert (row["hard_pass"], row["fail_reason"], row["percentile"]) == (0, reason, None)
    assert row["quant_score"] is not None


@then(parsers.parse("{day} は足切りを通過する"))
def passes(market, day):
    row = market.row(day)
    assert (row["hard_pass"], row["fail_reason"], row["percentile"]) == (1, None, 100)
