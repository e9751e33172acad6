from datetime import date
from types import SimpleNamespace

import polars as pl
import pytest
from pytest_bdd import given, scenarios, then, when
from tests.support.markets import LAST, load_market
from tests.support.messages_server import MessagesServer
from tests.support.views import rows

from meigara.market.tables import STATEMENTS
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace

scenarios("relations.feature")
EVE = date(2026, 2, 12)
SLOTS = {"event": 30, "overdue": 0, "discovery": 0, "revival": 0}


@pytest.fixture
def claude(home):
    with MessagesServer() as server:
        server.connect(home)
        yield server


@pytest.fixture
def workspace(home, claude):
    # Two nights are enough for a ripple only if the first night's reviews do not hold it back.
    rotation = {"events": {"quiet_days": 0}}
    return Workspace.load(home, {"markets": {"jp": {"slots": SLOTS}}, "rotation": rotation})


def forecast(workspace, code, day, profit):
    ((year_end,),) = rows(
        workspace, f"SELECT max(forecast_year_end) FROM statements WHERE code = '{code}'"
    )
    row = {"code": code, "disclosed_on": day, "forecast_year_end": year_end}
    with writing(workspace, "test") as store:
        revision = pl.DataFrame([row | {"forecast_net_income": profit}])
        upsert(store, "jp", STATEMENTS, STATEMENTS.conform(revision))


@given(
    "モデルが会社 A の競合として「株式会社」付きの会社 B と、上場していない会社を挙げた",
    target_fixture="codes",
)
def _(workspace, claude, meigara):
    invented = load_market(workspace, stocks=10)
    reporting = invented.statements.filter(disclosed_on=LAST)["code"].to_list()
    quiet = invented.listings.remove(pl.col("code").is_in(reporting)).sort("code")
    a, b, c = quiet.filter(pl.col("delisted_on").is_null()).head(3).to_dicts()
    assert meigara("watch", "add", a["code"], b["code"], c["code"]).code == 0
    claude.rivals = {a["code"]: [f"株式会社{b['name']}", "どこにもない商会"]}
    forecast(workspace, a["code"], EVE, 1e9)
    run_night(workspace, "jp", EVE)
    return SimpleNamespace(a=a["code"], b=b["code"], c=c["code"])


@given("利用者が A と B の関係を却下した")
def _(meigara, codes):
    assert meigara("relations", "reject", codes.a, codes.b).code == 0


@given("利用者が B と C の競合関係を確定した")
def _(meigara, codes):
    assert meigara("relations", "confirm", codes.b, codes.c).code == 0


@when("翌日に A が業績予想を大きく引き上げる")
def _(workspace, codes):
    forecast(workspace, codes.a, LAST, 2e9)
    run_night(workspace, "jp", LAST)


@then("A の競合は B と、未特定の1社である")
def _(workspace, codes):
    found = rows(workspace, "SELECT code, target FROM relations WHERE kind = 'competitor'")
    assert found == [(codes.a, codes.b), (codes.a, None)]


@then("A は直接の材料で、B はその後に波及で選ばれる")
def _(workspace, codes):
    tonight = f"FROM selections WHERE date = '{LAST}' AND code IN ('{codes.a}', '{codes.b}')"
    chosen = rows(workspace, f"SELECT code, reason, detail {tonight} ORDER BY position")
    assert chosen == [(codes.a, "event", "revision"), (codes.b, "event", "ripple")]


@then("総合点は事業、割安さ、勢いだけから成る")
def _(workspace):
    parts = "0.6 * business_score + 0.25 * value_score + 0.15 * momentum_score"
    assert rows(workspace, f"SELECT max(abs(total - ({parts}))) < 1e-9 FROM tiers") == [(True,)]


@then("モデルは再び B を挙げている")
def _(workspace, codes):
    named = rows(workspace, f"SELECT date FROM relations WHERE target = '{codes.b}' ORDER BY date")
    assert named == [(EVE,), (LAST,)]


@then("B への波及はなく、関係は却下と表示される")
def _(workspace, meigara, codes):
    assert rows(workspace, "SELECT code FROM events WHERE kind = 'ripple'") == []
    (line,) = (x for x in meigara("relations", "show", codes.a).out.splitlines() if codes.b in x)
    assert "rejected" in line


@then("A の材料が波及したのは B だけである")
def _(workspace, codes):
    ripples = rows(workspace, f"SELECT origin, code FROM events WHERE date = '{LAST}'")
    assert [code for origin, code in ripples if origin] == [codes.b]


@given("利用者が B と C にテーマ「ペロブスカイト太陽電池」を付けた")
def _(meigara, codes):
    for code in (codes.b, codes.c):
        assert meigara("relations", "confirm", code, "ペロブスカイト太陽電池", "--theme").code == 0


@then("「ぺろぶすかいと」で引くと B と C だけが表示される")
def _(meigara, codes):
    out = meigara("relations", "show", "ぺろぶすかいと").out
    assert [code in out for code in (codes.a, codes.b, codes.c)] == [False, True, True]
