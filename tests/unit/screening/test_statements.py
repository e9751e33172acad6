from datetime import date, timedelta

import pytest
from tests.support.screening import frame, on, single_quarters, statement

from meigara.market.tables import STATEMENTS
from meigara.screening.flows import flows_to_every_end
from meigara.screening.statements import YEAR, corrected


def sales(*periods):
    rows = [
        statement(on(end) + timedelta(days=40), start, end, sales=amount)
        for start, end, amount in periods
    ]
    return frame(STATEMENTS, rows)


CUMULATIVE = [
    ("2025-01-01", "2025-03-31", 10),
    ("2025-01-01", "2025-06-30", 25),
    ("2025-01-01", "2025-09-30", 20),
    ("2025-01-01", "2025-12-31", 50),
    ("2026-01-01", "2026-03-31", 14),
]
SINGLES = [
    ("2025-01-01", "2025-03-31", 10),
    ("2025-04-01", "2025-06-30", 15),
    ("2025-07-01", "2025-09-30", -5),
    ("2025-10-01", "2025-12-31", 30),
    ("2026-01-01", "2026-03-31", 14),
]
TWELVE_MONTHS = {
    "cumulative": (CUMULATIVE, 54),
    "last year's first quarter missing": (CUMULATIVE[1:], None),
    "single quarters": (SINGLES, 54),
    "three single quarters": (SINGLES[2:], None),
    "a hole among single quarters": (SINGLES[:2] + SINGLES[3:], None),
    "both kinds": (CUMULATIVE + SINGLES[1:3], 54),
    "no fourth quarter but the year": (
        [
            *SINGLES[:3],
            *CUMULATIVE[3:],
            ("2026-04-01", "2026-06-30", 16),
            ("2026-07-01", "2026-09-30", 17),
        ],
        30 + 14 + 16 + 17,
    ),
    "half-yearly": ([CUMULATIVE[1], CUMULATIVE[3], ("2026-01-01", "2026-06-30", 31)], 56),
    "two single halves": ([("2025-07-01", "2025-12-31", 25), ("2026-01-01", "2026-06-30", 31)], 56),
    "a 53-week year": (
        [
            ("2022-09-25", "2022-12-31", 30),
            ("2022-09-25", "2023-09-30", 100),
            ("2023-10-01", "2023-12-30", 33),
        ],
        103,
    ),
    "a nine-month year": (
        [
            ("2024-04-01", "2024-12-31", 70),
            ("2024-04-01", "2025-03-31", 100),
            ("2025-04-01", "2025-12-31", 80),
        ],
        110,
    ),
    "a nine-month year alone": ([("2025-04-01", "2025-12-31", 80)], None),
    "a fifteen-month year": (
        [("2025-01-01", "2025-03-31", 20), ("2025-01-01", "2026-03-31", 125)],
        105,
    ),
    "a thirteen-month year": ([("2025-03-01", "2026-03-31", 125)], None),
}


@pytest.mark.parametrize("case", TWELVE_MONTHS)
def test_twelve_months_come_from_whatever_pieces_span_them(case):
    periods, expected = TWELVE_MONTHS[case]
    assert flows_to_every_end(corrected(sales(*periods)), YEAR)["sales"][-1] == expected


def test_single_quarters_keep_a_negative_one():
    quarters = single_quarters(sales(*CUMULATIVE))
    assert quarters["sales"].to_list() == [10, 15, -5, 30, 14]
    assert quarters["period_start"].to_list() == [on(start) for start, _, _ in SINGLES]


def test_a_correction_replaces_only_its_fields_and_only_from_its_day():
    year = ("2024-04-01", "2025-03-31")
    rows = frame(
        STATEMENTS,
        [
            statement("2025-05-12", *year, sales=100, net_income=10),
            statement("2025-06-20", *year, net_income=7),
            statement("2025-07-01", forecast_year_end="2026-03-31", forecast_sales=120),
        ],
    )
    figures = ["sales", "net_income", "first_disclosed_on"]
    assert corrected(rows, date(2025, 6, 19))[figures].rows() == [(100, 10, date(2025, 5, 12))]
    assert corrected(rows)[figures].rows() == [(100, 7, date(2025, 5, 12))]


def test_no_statements_give_no_quarters():
    assert single_quarters(STATEMENTS.empty()).is_empty()
