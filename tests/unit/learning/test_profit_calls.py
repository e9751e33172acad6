from dataclasses import fields
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from tests.support.screening import DAY, Screened, frame, on, statement

from meigara.evaluation import evaluations
from meigara.evaluation.results import Evaluation, Grounds
from meigara.learning.profit_calls.page import answer_card, evidence_section
from meigara.learning.profit_calls.reading import read_skill
from meigara.learning.profit_calls.results import settled
from meigara.learning.profit_calls.skill import skill
from meigara.market.tables import STATEMENTS
from meigara.render.markdown import as_markdown
from meigara.render.page import Page
from meigara.render.wording import ENGLISH

# Years to date. The quarters of 2024 are 10, 10 and 10, and those of 2025 are 15, 8 and 30.
REPORTS = frame(
    STATEMENTS,
    [
        statement("2024-05-10", "2024-01-01", "2024-03-31", operating_profit=10),
        statement("2024-08-09", "2024-01-01", "2024-06-30", operating_profit=20),
        statement("2024-11-08", "2024-01-01", "2024-09-30", operating_profit=30),
        statement("2025-05-09", "2025-01-01", "2025-03-31", operating_profit=15),
        statement("2025-07-01", "2025-01-01", "2025-03-31", operating_profit=1),
        statement("2025-08-08", "2025-01-01", "2025-06-30", operating_profit=23),
        statement("2025-11-07", "2025-01-01", "2025-09-30", operating_profit=53),
    ],
)


def results_of(*calls):
    rows = [("1001", on(day), on(received), said) for day, received, said in calls]
    given = pl.DataFrame(rows, ["code", "date", "received_on", "probability"], orient="row")
    return settled(given, REPORTS).drop("code").rows()


def test_the_last_call_before_a_result_is_set_against_that_quarter_alone():
    assert results_of(
        ("2025-05-09", "2025-05-09", 0.9),
        ("2025-06-02", "2025-06-02", 0.7),
        ("2025-08-08", "2025-08-09", 0.4),
        ("2025-11-07", "2025-11-07", 0.5),
    ) == [(date(2025, 6, 30), 0.7, 0.5, False), (date(2025, 9, 30), 0.4, -0.2, True)]


def test_a_call_that_arrived_on_the_day_of_the_result_counts_for_nothing():
    assert results_of(("2025-08-07", "2025-08-08", 0.1)) == []


def test_a_stored_call_is_dated_by_the_markets_own_clock(workspace, store):
    market = Screened(workspace, store)
    # 15:00 UTC is midnight in Tokyo, on the day of the result.
    for code, hour in (("1001", 14), ("1002", 15)):
        market.closes([1000], code)
        for row in REPORTS.to_dicts():
            market.added[STATEMENTS][len(market.added[STATEMENTS])] = row | {"code": code}
        blank = dict.fromkeys((each.name for each in fields(Evaluation)), 0)
        days = dict.fromkeys(("date", "known_from", "expires_on", "entered_on"), on("2025-08-07"))
        own = {"market": "jp", "track": "model", "code": code, "catalysts": [], "risks": []}
        stored = Evaluation(
            **blank | days | own | {"received_at": datetime(2025, 8, 7, hour, tzinfo=UTC)}
        )
        evaluations.add(
            store, [evaluations.Made(stored, Grounds(profit_up_probability=0.6), {}, "")]
        )
    market.save()

    found = read_skill(market.context, DAY)

    assert (found.calls, found.settled, found.verdict) == (2, 1, "too_early")


def history(seed, model_skill, companies=150):
    """Two quarters of each company. The baseline's skill of 0.65 is an AUC of about 0.68."""
    random = np.random.default_rng(seed)
    is_up = random.random(2 * companies) < 0.62
    model, free = (each * is_up + random.normal(size=len(is_up)) for each in (model_skill, 0.65))
    columns = {"probability": (1 / (1 + np.exp(-model))).round(1), "baseline": free}
    return pl.DataFrame({"code": np.arange(len(is_up)) // 2, "is_up": is_up, **columns})


def test_the_auc_is_the_share_of_rightly_ordered_pairs():
    results = history(0, 1.0)
    rose, fell = (results.filter(is_up=each)["probability"].to_numpy() for each in (True, False))
    expected = ((rose[:, None] > fell) + (rose[:, None] == fell) / 2).mean()

    found = skill(results, 300)

    assert found.model_auc == pytest.approx(expected)
    assert sum(band.calls for band in found.bands) == 300
    page = Page("", ENGLISH, [answer_card(found, ENGLISH), evidence_section(found, ENGLISH)])
    assert f"its AUC is {expected:.2f}" in as_markdown(page)


@pytest.mark.parametrize(
    ("model_skill", "least", "most"), [(0, 0, 0), (0.65, 0, 5), (1.5, 90, 100)]
)
def test_only_a_model_that_knows_more_is_called_better(model_skill, least, most):
    verdicts = [skill(history(seed, model_skill), 300).verdict for seed in range(100)]
    assert least <= verdicts.count("better") <= most


def test_a_few_results_give_no_verdict():
    assert skill(history(0, 3.0, companies=15), 30).verdict == "too_early"
