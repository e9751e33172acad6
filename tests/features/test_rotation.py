from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.rotation import TODAY, Stock, ago, chosen_from

scenarios("rotation.feature")


@given(
    parsers.parse(
        "材料の出た銘柄が{event:d}社、期限の来た銘柄が{overdue:d}社、"
        "未評価の銘柄が{new:d}社、復活候補が{revived:d}社ある"
    ),
    target_fixture="market",
)
def _(event, overdue, new, revived):
    known = {"last_evaluated_on": ago(15), "tier": 4}
    stocks = [
        *(Stock(f"E{n}", events=[(0, "results", 0.2)], **known) for n in range(event)),
        *(Stock(f"O{n}", next_due_on=TODAY, **known) for n in range(overdue)),
        *(Stock(f"N{n}") for n in range(new)),
        *(Stock(f"R{n}", percentile=90, **known) for n in range(revived)),
    ]
    return {"stocks": stocks}


@given(
    "フィルターを通らない未評価の銘柄 A と B があり、B はウォッチリストにある",
    target_fixture="market",
)
def _():
    return {"stocks": [Stock("A", hard_pass=0), Stock("B", hard_pass=0)], "watchlist": {"B"}}


@given("銘柄 A は昨夜、銘柄 B は二晩前に評価に失敗した", target_fixture="market")
def _():
    return {"stocks": [Stock("A", attempts=[(1, "failed")]), Stock("B", attempts=[(2, "failed")])]}


@when("今夜の評価対象を選ぶ", target_fixture="chosen")
def _(market):
    return chosen_from(**market)


@then(parsers.parse("理由ごとの数は {counts} である"))
def _(chosen, counts):
    reasons = ("event", "overdue", "discovery", "revival")
    assert ", ".join(str(chosen.filter(reason=reason).height) for reason in reasons) == counts


@then(parsers.parse("選ばれるのは {code} だけである"))
def _(chosen, code):
    assert chosen["code"].to_list() == [code]


@given(
    "ティア4のウォッチ銘柄 A は15日前に決算を発表したが、まだ評価されていない",
    target_fixture="market",
)
def _():
    facts = {"last_evaluated_on": ago(18), "tier": 4, "disclosures": [(15, True)]}
    return {"stocks": [Stock("A", **facts), Stock("B", **facts)], "watchlist": {"A"}}


@given(
    "昨夜決算を評価した銘柄 A と、材料のなかった銘柄 B の株価が、今日ともに急変した",
    target_fixture="market",
)
def _():
    move, known = (0, "price_move", -0.1), {"last_evaluated_on": ago(1), "tier": 2}
    reported = Stock("A", events=[(1, "results", -0.3), move], **known)
    return {"stocks": [reported, Stock("B", events=[move], **known)]}


@when("rules で今夜の評価対象を選ぶ", target_fixture="chosen")
def _(market):
    return chosen_from(**market, is_free=True)
