import subprocess
import sys
from dataclasses import dataclass

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.learning import PLANTED, copy_planted
from tests.support.markets import invent
from tests.support.views import query, results, rows

scenarios("learning.feature")

FIXED = (0.60, 0.25, 0.15)
KILLED_NIGHT = """
import os, sys
from datetime import date
from meigara.night.night import run_night
from meigara.workspace import Workspace

def runner(name, work, retry):
    result = work()
    return os._exit(9) if name == "learn" else result

run_night(Workspace.load(sys.argv[1]), "jp", date.fromisoformat(sys.argv[2]), runner=runner)
"""


@dataclass
class Nights:
    days: list
    done: int = -4
    before: dict | None = None

    @property
    def latest(self):
        return self.days[self.done]


def learned_so_far(workspace, nights):
    names = ("weights", "outcomes", "shadow_scores")
    return results(workspace, f"date BETWEEN '{nights.days[-90]}' AND '{nights.days[-64]}'", names)


def latest_weights(workspace):
    return rows(workspace, "SELECT business, value, momentum FROM weights ORDER BY date DESC")[0]


@given("割安な銘柄が上がる架空の市場を、一年近く再生してある", target_fixture="nights")
def _(tmp_path_factory, home):
    return Nights(copy_planted(tmp_path_factory, home))


@when("次の夜を実行する")
def run_next(meigara, nights):
    nights.done += 1
    assert meigara("run", "--direct", "--date", nights.latest).code == 0


@when(parsers.parse("apply を {flag} にして次の夜を実行する"))
def _(meigara, nights, monkeypatch, flag):
    monkeypatch.setenv("MEIGARA_LEARNING__APPLY", flag)
    run_next(meigara, nights)


@when("ウォームアップを 1000 回に延ばし、apply を true にして次の夜を実行する")
def _(meigara, nights, monkeypatch):
    monkeypatch.setenv("MEIGARA_LEARNING", '{"apply": true, "warmup_updates": 1000}')
    run_next(meigara, nights)


@when("次の夜が学習の直後に強制終了される")
def _(home, workspace, nights):
    nights.before = learned_so_far(workspace, nights)
    night = [sys.executable, "-c", KILLED_NIGHT, home, str(nights.days[-3])]
    assert subprocess.run(night, check=False).returncode == 9


@when("その夜と、リターンの確定した過去の日を強制実行する")
def _(meigara, nights, monkeypatch):
    monkeypatch.setenv("MEIGARA_MARKETS__JP__FILTERS__MIN_CLOSE", "1000")
    for day in (nights.latest, nights.days[-70]):
        assert meigara("run", "--direct", "--date", day, "--force").code == 0


@then("その夜に加わったのは 5、20、60 営業日前の点数のリターンだけである")
def _(workspace, nights):
    expected = [(horizon, nights.days[nights.done - horizon]) for horizon in (5, 20, 60)]
    tonight = f"FROM matured_days WHERE written_on = '{nights.latest}'"
    assert rows(workspace, f"SELECT horizon, date {tonight} ORDER BY 1") == expected
    assert (
        rows(workspace, "SELECT horizon, max(date) FROM outcomes GROUP BY 1 ORDER BY 1") == expected
    )


@then("リターンは翌営業日の始値から期日の終値までである")
def _(workspace, nights):
    scored, bought = nights.days[nights.done - 20], nights.days[nights.done - 19]
    bars = {(bar["code"], bar["date"]): bar for bar in invent(**PLANTED).prices.to_dicts()}
    chosen = f"date = '{scored}' AND horizon = 20 AND status = 'ok'"
    stored = dict(rows(workspace, f"SELECT code, stock_return FROM outcomes WHERE {chosen}"))
    assert len(stored) > 200
    for code, stock_return in stored.items():
        held = nights.days[nights.done - 18 : nights.done + 1]
        shares = max(bars[code, day]["split_ratio"] for day in held)
        worth = shares * bars[code, nights.latest]["close"]
        assert stock_return == pytest.approx(worth / bars[code, bought]["open"] - 1)


@then("影の合計は、同じ三つの点数にそれぞれの重みを掛けたものである")
def _(workspace, nights):
    shadow = query(workspace, f"FROM shadow_scores WHERE date = '{nights.latest}'")
    parts = shadow.select("business_score", "value_score", "momentum_score").to_numpy()
    assert shadow.height > 100
    assert shadow["total_fixed"].to_list() == pytest.approx(parts @ FIXED)
    assert shadow["total_learned"].to_list() == pytest.approx(parts @ latest_weights(workspace))


@then(parsers.re("順位は(?P<kind>固定の|学習した)重みで付いている"))
def _(workspace, nights, kind):
    name, weights = ("fixed", FIXED) if kind == "固定の" else ("learned", latest_weights(workspace))
    ranked = query(
        workspace,
        f"""SELECT total, total_{name} AS shadow, runs.*
            FROM tiers JOIN shadow_scores USING (date, code) JOIN runs USING (date)
            WHERE date = '{nights.latest}'""",
    )
    assert ranked["total"].to_list() == pytest.approx(ranked["shadow"].to_list())
    recorded = ranked.select("ranked_by", "weight_business", "weight_value", "weight_momentum")
    assert recorded.row(0) == (name, *weights)


@then("割安の重みは 25% から 50% 超に増えている")
def _(workspace):
    assert latest_weights(workspace)[1] > 0.5


@then("ゲートは開き、変える設定と戻し方を告げ、何も変えない")
def _(meigara, home):
    def files():
        stored = (home / "meigara.toml", home / "data" / "meigara.sqlite3")
        return [path.read_bytes() for path in stored]

    before, said = files(), " ".join(meigara("gate").out.split())
    assert "The gate is open: all 11 lines pass." in said
    assert said.index("set learning.apply = true") < said.index("set learning.apply = false")
    assert files() == before


@then("成績表は冒頭でランキングの成績に答え、学習した重みが勝ると告げる")
def _(meigara):
    lines = meigara("scorecard").out.splitlines()
    assert any(line.startswith("Is the ranking any good so far? ") for line in lines[:6])
    assert "Rules track: do learned weights beat the fixed ones? So far, yes" in lines


@then(parsers.parse("重みの更新は {count:d} 回増えている"))
def _(workspace, nights, count):
    taught = [day for (day,) in rows(workspace, "SELECT date FROM weights ORDER BY updates")]
    assert taught == nights.days[nights.days.index(taught[0]) : -23 + count]


@then("それまでの重み、リターン、影の合計は変わっていない")
def _(workspace, nights):
    assert all(nights.before.values())
    assert learned_so_far(workspace, nights) == nights.before


@then("最初の 60 回の更新は warmup で、その後は active である")
def _(workspace):
    states = [state for (state,) in rows(workspace, "SELECT state FROM weights ORDER BY date")]
    assert states == ["warmup"] * 60 + ["active"] * (len(states) - 60)


@then("ゲートは、まだ早いと告げる")
def _(meigara):
    assert "WAIT Warm-up is over" in " ".join(meigara("gate").out.split())
