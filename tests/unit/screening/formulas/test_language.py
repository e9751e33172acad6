from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meigara.render.wording import Wording
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.values import require_known_sectors, values

ROWS = pl.DataFrame(
    {
        "code": ["1001", "1002", "130A", "1004"],
        "sector": ["銀行業", "化学", "化学", "化学"],
        "hard_pass": [1, 1, 1, 0],
        "close": [2500.0, 3000.0, 3001.0, 10.0],
        "roe": [0.08, 0.2, None, 0.5],
        "book_to_price": [2.0, 0.5, -1.0, 0.0],
        "dividend_yield": [0.04, 0.0, 0.03, None],
        "return_60": [0.1, -0.2, 0.1, 0.0],
        "period_end": [date(2025, 12, 31)] * 3 + [date(2025, 3, 31)],
    }
).with_columns(day_number=0, listed_since=0, share_basis=1.0, lot_size=100)
T, F = True, False


def of(text, **own):
    return values(ROWS, {"it": parse(text, own=own)})["it"].to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8%", 0.08),
        ("30万円", 300_000),
        ("1兆2000億", 1.2e12),
        ("５億", 5e8),
        ("3千万", 3e7),
        ("$1.5B", 1.5e9),
        ("1,234,567", 1_234_567),
        ("1e-3", 0.001),
        ("15倍", 15),
        ("2 + 3 × 4 − 6 ÷ 2", 11),
        ("10 - 4 - 3", 3),
        ("-(1 + 2) * -2", 6),
        ("min(3, 1, 2) + max(3,4) + abs(-1)", 6),
        ("1 / 0", None),
        ("0 / 0", None),
        ("1 / (1 / 0)", None),
    ],
)
def test_numbers_are_read_as_people_write_them(text, expected):
    assert of(text) == [expected] * 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ROE >= 8%", [T, T, None, T]),
        ("not roe >= 8%", [F, F, None, F]),
        ("roe > 10% AND close < 3001", [F, T, F, T]),
        ("roe > 10% or close > 3000", [F, T, T, T]),
        ("roe > 1 or close < 0 and false", [F, F, None, F]),
        ("配当利回り≧３％かつＰＢＲ＜１", [T, F, None, None]),
        ("60日騰落率 > 0", [T, F, T, F]),
        ("Dividend yield = 0", [F, T, F, None]),
        ("0 < roe < 30%", [T, T, None, F]),
        ("lot_price <= 30万", [T, T, F, T]),
        ("pbr", [0.5, 2, None, None]),
        ("known(roe)", [T, T, F, T]),
        ("min(roe, 10%)", [0.08, 0.1, None, 0.1]),
        ("max(roe, 10%)", [0.1, 0.2, None, 0.5]),
        ("(roe > 10%) + hard_pass", [1, 2, None, 1]),
        ('sector not in ("銀行業")', [F, T, T, T]),
        ("sector = 'CHEMICALS'", [F, T, T, T]),
        ("sector <> 「化学」", [T, F, F, F]),
        ("code in (1001, 130a)", [T, F, T, F]),
        ("roe not in (8%, 50%)", [F, T, None, F]),
        ('period_end > "2025-06-30"', [T, T, T, F]),
        ("rank(return_60)", [75, 0, 75, None]),
        ("sector_rank(close)", [50, 0, 100, None]),
        ("rank(roe)", [0, 100, None, None]),
    ],
)
def test_a_formula_has_its_value(text, expected):
    assert of(text) == expected


def test_a_users_metric_may_use_another():
    assert of("Twice > 30%", twice="2 * plain", plain="roe") == [F, T, None, T]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("pbr < 1 and roee > 8%", "Did you mean roe? At character 13: pbr < 1 and ▶roee > 8%"),
        ("配当利廻り > 3%", "Did you mean 配当利回り?"),
        ("rnak(roe) > 5", "Did you mean rank?"),
        ("roe >", "ends too soon"),
        ("", "ends too soon"),
        ("(roe > 1", "“)” is missing"),
        ("roe > 1 typo", "“typo” cannot stand here"),
        ("roe", "is not a condition"),
        ("roe > '1'", "is not a number"),
        ("sector = '化学", "not closed"),
        ("ago(roe, -1) > 0", "from 0 to 1,250"),
        ("ago(roe, 1.5) > 0", "from 0 to 1,250"),
        ("ago(roe, close) > 0", "from 0 to 1,250"),
        ("ago(rank(ago(roe, 1000)), 251) > 0", "from 0 to 1,250"),
        ("ago(roe) > 0", "ago(roe, 250)"),
        ("max(close, 1,000) > 0", "one number or two"),
        ("__import__('os') = 1", "No function is called __import__"),
        ("roe.real > 0", "“.” cannot stand here"),
        ("(" * 31 + "true" + ")" * 31, "30 deep"),
        ("+".join("1" * 900) + " > 0", "100 deep"),
        ("roe > 0" + " " * 2000, "2,000 characters"),
        ("loop > 0", "uses itself"),
        ("m12 > 0", "600 terms"),
    ],
)
def test_a_fault_is_named_with_its_place(text, said):
    doubling = {f"m{n}": f"m{n - 1} + m{n - 1}" for n in range(1, 13)}
    with pytest.raises(FormulaError) as raised:
        parse(text, "truth", {"loop": "again + 1", "again": "loop", "m0": "roe"} | doubling)
    assert said in str(raised.value)
    assert "文字目" in raised.value.worded(Wording("ja", "JPY"))


def test_a_sector_that_the_market_lacks_is_refused():
    require_known_sectors(parse("sector in ('Chemicals', '銀行業')"), ROWS["sector"])
    with pytest.raises(FormulaError, match="Did you mean 銀行業"):
        require_known_sectors(parse('sector != "銀行"'), ROWS["sector"])


def test_a_formula_tells_what_it_rests_on():
    formula = parse(
        "roe > ago(roe, 250) and (pbr < 1 or tier = 1) and ago(rank(ago(roe, 5)), 9) > 5"
    )
    first, second, _ = formula.conditions
    assert (first.text, second.text) == ("roe > ago(roe, 250)", "(pbr < 1 or tier = 1)")
    assert formula.days_back == {0, 9, 14, 250}
    assert (first.uses_price, first.needs_night) == (False, False)
    assert (second.uses_price, second.needs_night) == (True, True)


_PIECES = "roe close sector code 1 8% 万 'a' ( ) , + - / < = and not in ago rank min known true"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(_PIECES.split()), max_size=7).map(" ".join) | st.text(max_size=9))
def test_any_text_has_a_value_for_each_stock_or_a_clear_error(text):
    try:
        formula = parse(text)
    except FormulaError as error:
        assert "▶" in str(error)
    else:
        assert values(ROWS, {"it": formula})["it"].len() == 4
