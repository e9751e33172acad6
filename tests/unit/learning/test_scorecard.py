from dataclasses import replace
from datetime import date
from statistics import mean
from types import SimpleNamespace

import polars as pl
import pytest
from tests.support.learning import NOW, Study
from tests.support.no_skill import CALENDAR_DAYS, WORKSPACE

from meigara.learning import rankings, records
from meigara.learning.breaks import Break
from meigara.learning.gate import checklist
from meigara.learning.gate.reading import read_gate
from meigara.learning.gate.text import gate_advice, gate_line
from meigara.learning.periods import Estimate
from meigara.learning.scorecard.figures import FeeInMoney, Held
from meigara.learning.scorecard.money_text import fee_against_lead
from meigara.learning.scorecard.page import Layout, scorecard_page
from meigara.learning.scorecard.reading import read_scorecard
from meigara.learning.simulation.curves import Lead
from meigara.night.verify import verify_day
from meigara.render.html import as_html
from meigara.render.page import Table, walk
from meigara.render.wording import Wording, catalogue
from meigara.screening.run_settings import record_scoring
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import writing
from meigara.workspace import Workspace

SETTINGS = WORKSPACE.settings.learning
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A model that is right and rules that are wrong, a new prompt on day 10, a cull on day 25."""
    home = tmp_path_factory.mktemp("study")
    with writing(Workspace.load(home), "test") as store:
        study = Study(home, store, stocks=40, days=30)
        study.configure(backend="anthropic")
        for n, code in enumerate(study.codes):
            study.evaluate(study.days[0], {code: 20 + n}, baseline_score=80 - n, model="m")
        study.evaluate(
            study.days[10], {"1000": 20}, baseline_score=80, model="m", prompt_version=HOSTILE
        )
        call = dict.fromkeys(("code", "role", "backend", "model", "prompt_version"), "x")
        call |= {"date": study.days[0], "status": "failed", "reserved_usd": 1, "requested_at": NOW}
        costs = [("jp", "jp", 0.5), ("jp", "jp", 0.25), ("us", "us", 9), ("jp", "calibration", 9)]
        store.database.insert(
            "llm_calls",
            (
                call | {"market": market, "account": f"{account} {study.days[0]}", "cost_usd": usd}
                for market, account, usd in costs
            ),
        )
        study.run(*study.days[:25])
        study.failing = set(study.codes[30:])
        study.run(*study.days[25:])
        yield study


@pytest.fixture(scope="module")
def card(study):
    return read_scorecard(study.context)


def excess(numbers):
    returns = [(1 + n / 10_000) ** 19 - 1 for n in range(40)]
    return mean(returns[n] for n in numbers) - (returns[19] + returns[20]) / 2


def test_ten_perfect_days_are_still_too_early(card):
    ic = card.quant.contest.rankings[0].ic
    assert (ic.mean, ic.days, ic.periods, ic.low, ic.verdict) == (1, 10, 1, None, "too_early")


def test_top_tiers_and_quintiles(card):
    (track,) = card.tracks
    fixed = track.contest.rankings[0]
    assert fixed.top_return.mean == pytest.approx(excess(range(20, 40)))
    assert fixed.edge.mean == pytest.approx(excess(range(20, 40)) - excess(range(40)))
    assert (fixed.hit_rate.mean, track.contest.whole_hit_rate.mean) == (1, 0.5)
    tiers = (range(38, 40), range(32, 38), range(20, 32), range(20))
    assert [tier.mean for tier in track.tiers] == pytest.approx(list(map(excess, tiers)))
    assert track.quintiles[4].mean == pytest.approx(excess(range(8)))


def test_the_model_is_set_against_the_rules_and_its_cost(card):
    fee = card.tracks[0].fee
    ics = {ranking.name: ranking.ic.mean for ranking in fee.contest.rankings}
    assert ics == {"quant_score": 1, "total_baseline": -1, "total_fixed": 1}
    assert (fee.gain_over_rules.mean, fee.gain_over_quant.mean, fee.spent_usd) == (2, 0, 0.75)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_fee_is_one_of_the_first_questions_and_has_its_cost_beside_it(card, language):
    words = Wording(language, "JPY")
    layout = Layout(card, words)
    assert layout.answers()[-1].question == words("scorecard.question.fee")
    assert "0.75" in layout.sections()[2].blocks[0]


@pytest.mark.parametrize(
    ("over_rules", "over_quant", "verdict"),
    [
        ("positive", "positive", "positive"),
        ("positive", "unclear", "unclear"),
        ("positive", "negative", "negative"),
        ("negative", "unclear", "negative"),
    ],
)
def test_the_model_earns_its_fee_only_by_beating_both(card, over_rules, over_quant, verdict):
    (track,) = card.tracks
    gains = [Estimate(0.1, 0, 0.2, 120, 6, each) for each in (over_rules, over_quant)]
    fee = replace(track.fee, gain_over_rules=gains[0], gain_over_quant=gains[1])
    judged = replace(card, tracks=(replace(track, fee=fee),))
    answer = Layout(judged, Wording("en", "JPY")).answers()[-1]
    assert answer.verdict == verdict
    assert "quant score alone" in answer.text
    assert answer.text.endswith("$0.75.")


def test_with_nothing_matured_there_are_no_tables_of_dashes(study):
    sections = Layout(read_scorecard(study.context, 60), Wording("en", "JPY")).sections()
    assert [section.title for section in sections if Table in map(type, walk(section.blocks))] == [
        "In money",
        "Data and breaks",
    ]


def test_breaks_are_marked_and_stay_text(study, card):
    assert card.tracks[0].breaks == (Break(study.days[10], "prompt_version", "v1", HOSTILE, False),)
    assert card.universe_breaks == (Break(study.days[25], "universe", 40, 30, False),)
    page = as_html(scorecard_page(card, Wording("en", "JPY")))
    assert "&lt;img src=x" in page
    assert HOSTILE not in page


def test_a_break_holds_the_gate_until_it_is_reviewed(study):
    def breaks_line(*reviewed):
        study.configure(backend="anthropic", reviewed_breaks={"jp": reviewed})
        return next(
            line for line in read_gate(study.context, verify_day).lines if line.name == "breaks"
        )

    assert breaks_line(study.days[10], study.days[25]).verdict == "pass"
    verdict, _, detail = gate_line(breaks_line(study.days[10]), Wording("en", "JPY"))
    assert verdict == "FAIL"
    assert f"Not yet reviewed: {study.days[25]}." in detail
    assert f"`jp = [{study.days[10]}, {study.days[25]}]`" in detail


def test_another_tracks_gate_is_no_ground_for_applying(study):
    study.configure(backend="rules")
    found = read_gate(study.context, verify_day)
    assert (found.track, found.is_configured) == ("model", False)
    assert "no ground for setting" in " ".join(gate_advice(found, Wording("en", "JPY")))
    assert read_gate(study.context, verify_day, "rules").is_configured


def test_the_gate_notices_ics_that_the_stored_rows_do_not_bear_out(study):
    def faults():
        return " ".join(read_gate(study.context, verify_day, "model").lines[-1].figures["faults"])

    assert "Stored ICs" not in faults()
    flip = "UPDATE weights SET ic_learned = -ic_learned WHERE updates <= 2"
    study.store.database.execute(flip)
    assert "Stored ICs equal the scorecard's: 2 days differ" in faults()
    study.store.database.execute(flip)


def test_a_top_stock_without_a_price_is_not_replaced_and_ties_go_to_the_lower_code():
    first, second = date(2025, 1, 6), date(2025, 2, 6)
    rows = pl.DataFrame(
        {
            "date": [first] * 3 + [second] * 3,
            "code": ["c", "b", "a"] * 2,
            "score": [1, 1, 2, 3, 1, 2],
            "excess_return": [0.5, -0.1, None, 0.3, 0.0, 0.1],
        }
    )
    settings = SETTINGS.model_copy(update={"top_n": 2, "min_stocks": 2})
    record = rankings.record_of(rows, "score", settings)
    assert record.top_return == {first: -0.1, second: 0.2}
    assert rankings.turnover(record, [first, second]) == 0.5


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ([], "wait"),
        ([(0.5, 0.4, 0.1)] + [(0.5, 0.45, 0.05)] * 59, "pass"),
        ([(0.5, 0.45, 0.05)] * 60, "fail"),
        ([(0.07, 0.86, 0.07)], "fail"),
    ],
)
def test_a_stuck_or_dominant_weight_fails(path, verdict):
    schema = dict.fromkeys(("business", "value", "momentum"), pl.Float64)
    assert checklist.balance(pl.DataFrame(path, schema, orient="row"), SETTINGS).verdict == verdict


@pytest.mark.parametrize(
    ("days", "missing", "last_count", "verdicts"),
    [
        (59, 0, 20, ["wait", "wait"]),
        (60, 1, 20, ["pass", "pass"]),
        (60, 2, 16, ["fail", "pass"]),
        (60, 0, 15, ["pass", "fail"]),
    ],
)
def test_missing_rates_and_counts_must_be_steady(days, missing, last_count, verdicts):
    counts = [20] * (days - 1) + [last_count]
    rows = [
        (day, None if n < missing else 0.1)
        for day, count in zip(CALENDAR_DAYS, counts, strict=False)
        for n in range(count)
    ]
    shadow = pl.DataFrame(rows, ["date", "excess_return"], orient="row")
    assert [line.verdict for line in checklist.steadiness(shadow, SETTINGS)] == verdicts


def test_both_languages_have_every_sentence():
    def keys(language):
        return {key for key in catalogue(language) if key.startswith(("scorecard.", "gate."))}

    assert keys("en") == keys("ja")


def test_unlike_scores_are_measured_apart_and_the_answer_says_so(home, store):
    study = Study(home, store, stocks=40, days=30)
    study.evaluate_all()
    study.run(*study.days)
    record_scoring(study.context, study.days[:7], is_ranked=True)
    changed = Workspace.load(home, {"screening": {"min_peers": 3}, "learning": {"min_periods": 2}})
    context = replace(study.context, workspace=changed)
    record_scoring(context, study.days[7:], is_ranked=True)
    # From the change on, the quant score is exactly wrong.
    later = store.daily.read(QUANT_SCORES, "jp", study.days[7], study.days[-1])
    store.daily.stage(
        QUANT_SCORES, "jp", study.days[7:], later.with_columns(-pl.col("quant_score"))
    )

    card = read_scorecard(context, horizon=5)
    assert [(x.first_day, x.last_day, x.ic.mean, x.ic.days) for x in card.quant.stretches] == [
        (study.days[0], study.days[6], 1, 7),
        (study.days[7], study.days[-1], -1, 18),
    ]
    assert [(x.day, x.changes) for x in card.market_breaks] == [(study.days[7], ("min_peers",))]
    assert [each.ic.days for each in card.tracks[0].stretches] == [7, 18]

    answer = Layout(card, Wording("en", "JPY")).answers()[1].text
    pooled, latest = answer.split(f"The scoring changed on {study.days[7]}")
    assert ("−0.440" in pooled, "−1.000" in latest) == (True, True)
    headline = records.headline(store, "jp", "rules", study.days[-1], changed.settings)
    assert headline.scoring_changed_on == study.days[7]


def test_a_ranking_whose_top_lagged_in_money_gets_no_plain_yes(card):
    words, track = Wording("en", "JPY"), card.tracks[0]
    ranked = replace(track.as_ranked, ic=Estimate(0.1, 0.05, 0.15, 200, 10, "positive"))

    def headline(own, whole):
        held = Held(
            "total", track.track, card.first_day, card.last_day, own, whole, Lead(own - whole, 0, 9)
        )
        money = replace(card.money, held=(held,), only_survivors=True)
        changed = replace(card, money=money, tracks=(replace(track, as_ranked=ranked),))
        return Layout(changed, words).answers()[0]

    lagging = headline(0.94, 0.99)
    assert (lagging.verdict, headline(0.99, 0.94).verdict) == ("lagged", "positive")
    for said in ("IC +0.100", "+94.0% after costs, against +99.0%", "only survivors"):
        assert said in lagging.text


def test_the_models_fee_is_set_against_its_lead_on_the_users_sum(card):
    total = card.money.of("model", "total")
    assert card.money.fee.over_equal_weight == pytest.approx(
        5_000_000 * (total.total_return - total.equal_weight)
    )
    fee = FeeInMoney(1e6, False, 20_000, 9_000, spent_usd=100, spent=15_000)
    assert "the lead over equal weight is +¥5" in fee_against_lead(fee, Wording("en", "JPY"))
    assert (fee.is_earned, replace(fee, over_rules=16_000).is_earned) == (False, True)


def test_only_the_owners_scorecard_knows_the_holdings(study, card, monkeypatch):
    held = [SimpleNamespace(value=73_519, is_analysed=True)]
    monkeypatch.setattr("meigara.learning.scorecard.money.read_positions", lambda _: held)
    assert read_scorecard(study.context).money.fee == card.money.fee
    assert read_scorecard(study.context, with_holdings=True).money.fee.portfolio_size == 73_519
