from datetime import date

import pytest
from polars.testing import assert_frame_equal
from tests.support.markets import load_market
from tests.support.screening import Screened

from meigara import query
from meigara.errors import InputError
from meigara.learning.scorecard.reading import read_scorecard
from meigara.night.night import run_night
from meigara.night.replay import replay
from meigara.screening.formulas.own_metrics import broken_metrics, scored_formulas
from meigara.storage.access import MarketContext, reading, writing
from meigara.workspace import Workspace


def with_metrics(home, scored=(), **formulas):
    metrics = {name: {"formula": text} for name, text in formulas.items()}
    screening = {"metrics": {name: {"pillar": "value"} for name in scored}}
    settings = {"metrics": metrics, "screening": screening, "evaluator": {"backend": "rules"}}
    return Workspace.load(home, settings | {"learning": {"min_stocks": 5}})


def test_a_metric_is_scored_as_the_figure_that_it_copies(home):
    workspace = with_metrics(home, ["copy"], copy="1 / pbr", sum="copy + value_score")
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        for code, equity in (("1001", 1e9), ("1002", 2e9), ("1003", 4e9)):
            market.sound_company(code, equity=equity)
        rows = market.scores()
    assert rows["copy"].to_list() == pytest.approx([0.1, 0.2, 0.4])
    z = [-1 / 1.4826, 0, 2 / 1.4826]
    assert rows["copy_score"].to_list() == pytest.approx([50 + each * 50 / 3 for each in z])
    assert rows["sum"].to_list() == (rows["copy"] + rows["value_score"]).to_list()


@pytest.mark.parametrize("name", ["ROE", "value", "rank", "market", "my_score", "2x", "a b", "and"])
def test_a_name_that_would_be_mistaken_is_refused(home, name):
    assert list(broken_metrics(with_metrics(home, **{name: "1"}).settings)) == [name]


@pytest.mark.parametrize(
    ("text", "said"), [("ago(quant_score, 5)", "cannot be scored"), ("mine + 1", "uses itself")]
)
def test_a_scored_metric_cannot_rest_on_itself(home, text, said):
    with pytest.raises(InputError, match=said):
        scored_formulas(with_metrics(home, ["mine"], mine=text).settings)


def test_a_replay_equals_single_nights_and_the_scorecard_measures_a_new_metric(tmp_path):
    formulas = {"rise": "rank(close / ago(close, 2))", "drift": "quant_score - ago(quant_score, 1)"}
    nights, replayed = (with_metrics(tmp_path / x, ["rise"], **formulas) for x in ("a", "b"))
    days = [date(2026, 2, day) for day in (2, 3)]
    for workspace in (nights, replayed):
        load_market(workspace, stocks=12)
    for day in days:
        run_night(nights, "jp", day)
    replay(replayed, "jp", days[0], date(2026, 2, 10))

    sql = "SELECT * FROM quant_scores WHERE date <= '2026-02-03' ORDER BY date, code"
    one, other = (query(sql, home=each.home) for each in (nights, replayed))
    assert_frame_equal(one, other, check_exact=True)
    assert min(one["rise_score"].count(), one["drift"].count()) > 16

    later = with_metrics(replayed.home, new="return_60")
    with reading(later) as store:
        card = read_scorecard(MarketContext(later, store, later.market("jp")), 5)
    ics = {each.name: each for each in card.quant.ics}
    assert (ics["new"].kind, ics["new"].stocks > 0) == ("own", True)
    assert ics["new"].ic.mean == pytest.approx(ics["return_60_score"].ic.mean, abs=0.02)
