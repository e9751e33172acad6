import math
from datetime import date

import pytest
from tests.support.learning import Study

from meigara.learning import records
from meigara.learning.scorecard.text import headline_text
from meigara.learning.steps import ranking_weights
from meigara.render.wording import Wording
from meigara.storage import runs


@pytest.fixture
def study(home, store):
    return Study(home, store, days=24)


def test_a_matured_day_moves_the_weights_by_its_ics(study):
    study.evaluate_all()
    study.run(*study.days[:21])
    row = study.weights().row(named=True)
    grown = [0.60, 0.25 * math.exp(0.05), 0.15 * math.exp(-0.05)]
    expected = [0.9995 * weight / sum(grown) + 0.0005 / 3 for weight in grown]
    assert (row["date"], row["applied_on"]) == (study.days[0], study.days[20])
    assert (row["ic_business"], row["ic_value"], row["ic_momentum"]) == (0, 1, -1)
    assert [row["business"], row["value"], row["momentum"]] == pytest.approx(expected)
    before, after = (study.shadow(day).row(10, named=True) for day in study.days[19:21])
    assert before["total_learned"] == after["total_fixed"] == 46
    assert after["total_learned"] == pytest.approx(
        expected[0] * 50 + expected[1] * 10 + expected[2] * 90
    )


@pytest.mark.parametrize(("unpriced", "sizes"), [(2, [30]), (3, [])])
def test_a_day_needs_thirty_outcomes(study, unpriced, sizes):
    study.evaluate_all()
    study.set_bars({"code": code, "date": study.days[20]} for code in study.codes[:unpriced])
    study.run(*study.days[:21])
    assert study.weights()["sample_size"].to_list() == sizes


def test_days_that_mature_together_are_learned_in_date_order(study):
    study.evaluate_all()
    study.run(*study.days[:3])
    study.run(study.days[23])
    rows = study.weights().select("date", "applied_on", "updates").rows()
    assert rows == [(study.days[n], study.days[23], n + 1) for n in range(3)]


def test_shadow_rows_use_the_newest_unexpired_evaluation_known_by_the_day(study):
    days = study.days
    study.failing = {"1003"}
    study.evaluate(days[1], {"1000": 60}, known_from=days[2])
    study.evaluate(days[0], {"1000": 40, "1003": 40})
    study.evaluate(days[0], {"1001": 70}, expires_on=days[2])
    study.evaluate(days[0], {"1002": 80}, track="model")
    study.run(*days[:3])
    seen = [study.shadow(day).select("code", "business_score").rows() for day in days[:3]]
    assert seen == [[("1000", 40), ("1001", 70)], [("1000", 40), ("1001", 70)], [("1000", 60)]]


def test_an_earlier_days_shadow_rows_are_neither_changed_nor_made(study):
    study.evaluate(study.days[0], {"1000": 40})
    study.run(study.days[1], study.days[6])
    before = study.shadow(study.days[1])
    study.evaluate(study.days[1], {"1000": 90})
    study.run(*study.days[:2])
    assert study.shadow(study.days[1]).equals(before)
    assert study.shadow(study.days[0]).is_empty()


def test_each_track_learns_by_itself_even_after_a_switch(study):
    study.evaluate_all()
    study.run(*study.days[:2])
    study.configure(backend="anthropic")
    study.evaluate_all()
    study.run(*study.days[2:23])
    rows = study.weights()
    assert rows.select("track", "updates").rows() == [("model", 1), ("rules", 1), ("rules", 2)]
    assert rows["value"][0] == rows["value"][1]


def test_disabled_learning_records_outcomes_only_and_ranks_by_the_fixed_weights(study):
    study.configure(warmup_updates=0, apply=True)
    study.evaluate_all()
    study.run(*study.days[:21])
    assert ranking_weights(study.context, study.days[20])[0] == "learned"
    study.configure(warmup_updates=0, apply=True, enabled=False)
    study.run(study.days[21])
    assert ranking_weights(study.context, study.days[21])[0] == "fixed"
    assert study.shadow(study.days[21]).is_empty()
    assert (study.weights().height, study.outcomes(20).height) == (1, 64)


def test_the_headline_knows_nothing_after_its_day(study, store):
    study.evaluate_all()
    study.run(*study.days)

    def headline(day):
        return records.headline(store, "jp", "rules", day, study.context.settings)

    assert [headline(day).ic.days for day in (*study.days[19:22], date.max)] == [0, 1, 2, 4]
    assert [headline(day).quant_ic.days for day in study.days[19:22]] == [0, 1, 2]
    ic = headline(date.max).ic
    assert (ic.mean, ic.verdict, ic.days_to_go) == (1, "too_early", 101 - 4)


def test_the_headline_follows_the_total_that_ranked_and_reads_no_more_than_its_days(
    study, store, monkeypatch
):
    study.evaluate_all()
    study.run(*study.days)
    store.database.execute("UPDATE weights SET ic_fixed = 0.1 * updates, ic_learned = -1")
    runs.record_ranking(
        store, "jp", study.days[3], "rules", "learned", study.context.market.settings.weights
    )
    monkeypatch.setattr(records, "HEADLINE_DAYS", 3)
    ic = records.headline(store, "jp", "rules", date.max, study.context.settings).ic
    assert (ic.days, ic.mean) == (3, pytest.approx((0.2 + 0.3 - 1) / 3))


def test_without_evaluations_the_headline_gives_the_quant_scores_record(study, store):
    study.configure(min_periods=2)
    later = Study(study.home, store, days=41)
    later.run(*later.days)
    headline = records.headline(store, "jp", "model", date.max, study.context.settings)
    text = headline_text(headline, Wording("en", "JPY"))
    assert text.startswith("It is too early to tell")
    assert "a higher quant score went on to do better (IC +1.000" in text
