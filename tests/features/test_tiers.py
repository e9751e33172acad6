from collections import Counter
from types import SimpleNamespace

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.rotation import TODAY, ladder, tiers_of

scenarios("tiers.feature")


@given(
    parsers.parse("6月1日に評価された銘柄が{count:d}社あり、ティアが付いている"),
    target_fixture="market",
)
def _(count):
    stocks = ladder(count)
    return SimpleNamespace(stocks=stocks, tiers=tiers_of(stocks))


@when(parsers.parse("首位の銘柄が最下位に落ちたまま{days:d}日が過ぎる"))
def _(market, days):
    market.stocks[0].value_score = market.stocks[0].momentum_score = 0
    for _ in range(days):
        market.tiers = tiers_of(market.stocks, market.tiers)


@when("首位の銘柄が再評価で最下位になる")
def _(market):
    market.stocks[0].business_score, market.stocks[0].last_evaluated_on = 10, TODAY
    market.tiers = tiers_of(market.stocks, market.tiers)


@then(parsers.parse("各ティアの銘柄数は {sizes} である"))
def _(market, sizes):
    found = Counter(market.tiers["tier"])
    assert ", ".join(str(found[tier]) for tier in (1, 2, 3, 4)) == sizes


@then(parsers.parse("その銘柄はティア{tier:d}で、候補はティア{candidate:d}である"))
def _(market, tier, candidate):
    assert market.tiers.filter(code="S001")["tier", "candidate_tier"].row(0) == (tier, candidate)


@then(parsers.parse("その銘柄の次の見直しは {day} である"))
def _(market, day):
    assert market.tiers.filter(code="S001")["next_due_on"].item().isoformat() == day
