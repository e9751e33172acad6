import random
from decimal import ROUND_HALF_UP, Context

import pytest

from meigara.evaluation.dossier import TRAILING_FEATURES
from meigara.evaluation.evidence.claims import Material, check
from meigara.evaluation.evidence.figures import figures_in
from meigara.evaluation.roles import tasks
from meigara.evaluation.roles.shortening import in_units, without_superseded
from meigara.experiments.calibration import accuracy
from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.names import PRICE_FREE


@pytest.mark.parametrize(
    ("value", "en", "ja"),
    [
        (10_273_945_000_000, "10.27tn", "10.27兆"),
        (495_180_000_000, "495.1bn", "4951億"),
        (-326_454_000_000, "-326.4bn", "-3264億"),
        (500_000_000_000, "500bn", "5000億"),
        (46_912_000.5, "46.91mn", "4691万"),
        (1_000_000, "1mn", "100万"),
        (12_345 * 10**12, "12345tn", "12345兆"),
        (999_999, 999_999, 999_999),
        (-0.0608, -0.0608, -0.0608),
    ],
)
def test_an_amount_is_written_in_the_units_of_the_reply(value, en, ja):
    assert [in_units({"x": value}, each)["x"] for each in ("en", "ja")] == [en, ja]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_an_amount_is_verified_as_it_was_shown_and_however_it_is_rounded(language):
    draw = random.Random(0)
    for _ in range(60):
        value = int(10 ** draw.uniform(6, 14)) * draw.choice((1, -1))
        shown = in_units(value, language)
        number = shown.rstrip("tbmn兆億万")
        rounded = (Context(digits, ROUND_HALF_UP).create_decimal(number) for digits in (2, 3, 4))
        said = [f"It was {each:f}{shown.removeprefix(number)}." for each in rounded]
        claims = check([(x, "a.sales", "") for x in said], Material("JPY", {"a.sales": value}))
        assert {claim.status for claim in claims} == {"verified"}, (value, said)
        assert figures_in(shown)[0].size == pytest.approx(abs(value), rel=1e-3)


@pytest.mark.parametrize(("value", "fits"), [(10_057 * 10**9, True), (10_061 * 10**9, False)])
def test_trillions_may_be_written_out_in_oku(value, fits):
    assert figures_in("10兆500億円")[0].fits(value) is fits


def test_what_a_dossier_has_worked_out_and_kept_is_not_sent():
    dossier = accuracy.cases()[0].dossier
    before = tasks.package(dossier)
    assert dossier.years
    assert tasks.package(dossier) == before


def test_an_interim_period_keeps_its_results_and_the_latest_of_anything_else():
    figures = {
        "trailing": {"equity_ratio": 0.4},
        "9M_2024-12": {"sales": 7, "equity": 5, "debt": 1},
        "12M_2025-03": {"sales": 9, "equity": 6, "debt": 2},
        "3M_2025-06": {"equity": 6},
        "6M_2025-09": {"sales": 4, "equity": 7, "debt": 3},
        "9M_2025-12": {"sales": 8, "equity": 8, "equity_ratio": 0.4},
    }
    kept = without_superseded(figures)
    assert (kept.pop("9M_2024-12"), kept.pop("6M_2025-09")) == (
        {"sales": 7},
        {"sales": 4, "debt": 3},
    )
    assert kept == {name: figures[name] for name in ("trailing", "12M_2025-03", "9M_2025-12")}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_tripwire_may_give_an_amount_as_it_was_shown(language):
    for amount in (1_500_000, 495_100_000_000, 10_270_000_000_000):
        assert parse(in_units(amount, language)).term.value == amount


def test_a_tripwire_may_use_every_name_that_the_prompt_allows():
    balances = ("total_assets", "equity", "cash", "debt", "shares_outstanding")
    assert {*TRAILING_FEATURES, *balances} <= {*PRICE_FREE}
