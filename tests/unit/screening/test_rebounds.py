import pytest

from meigara.render.wording import ENGLISH
from meigara.screening.shown import shown


@pytest.mark.parametrize(
    ("rate", "profit", "sales_growth", "text"),
    [
        (26.5, 8, 0.1, "low base"),
        (1.2, 1, None, "low base"),  # from a loss of 5
        (0.6, -4, 0.1, "smaller loss"),
        (-0.6, -4, 0.1, "−60.0%"),
        (-9.7, -4, 0.1, "loss"),
        (1.0, 8, 0.1, "100.0%"),
        (5.8, 8, 1.2, "580.0%"),
    ],
)
def test_a_rebound_is_not_shown_as_growth(rate, profit, sales_growth, text):
    row = {"profit_growth": rate, "net_income_ttm": profit, "sales_growth": sales_growth}
    assert shown("profit_growth", row, ENGLISH).text == text
