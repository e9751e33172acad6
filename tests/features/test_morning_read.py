import re
from decimal import Decimal

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.reports import mornings  # noqa: F401
from tests.support.views import query

scenarios("morning_read.feature")


@pytest.fixture
def home(mornings):  # noqa: F811
    return mornings.workspace.home


@given("架空の市場を 2026-02-13 までルール評価で実行してある")
def _(home):
    assert (home / "data").is_dir()


@when(parsers.parse("「{command}」を実行する"), target_fixture="ran")
def _(meigara, command):
    return meigara(*command.split())


@pytest.fixture
def faller(workspace):
    return query(
        workspace,
        """SELECT now.*, eve.rank AS rank_before, eve.total AS total_before
           FROM tiers now JOIN tiers eve USING (code)
           WHERE day(now.date) = 13 AND day(eve.date) = 12
           ORDER BY now.rank - eve.rank DESC NULLS LAST, code""",
    ).row(0, named=True)


@when("いちばん順位を下げた銘柄の説明を求める", target_fixture="ran")
def _(meigara, faller):
    return meigara("explain", faller["code"], "--language", "ja")


@then(parsers.parse("「{words}」と表示される"))
def _(ran, words):
    assert words in ran.out + ran.err


@then(parsers.parse("最初の行は「{first}」、最後の行は「{last}」で始まる"))
def _(ran, first, last):
    _, *lines = ran.out.strip().splitlines()  # under the market and the day
    assert lines[0].startswith(first) and lines[-1].startswith(last)


@then("前日と当日の順位、抜かれた銘柄の数、次回の評価日が表示される")
def _(ran, faller):
    due = faller["next_due_on"]
    assert f"{faller['rank_before']}位→{faller['rank']}位" in ran.out
    assert re.search(r"\d+銘柄に抜かれました", ran.out)
    assert f"次回の評価は{due.year}年{due.month}月{due.day}日" in ran.out


@then("事業・割安・勢いの寄与を足すと総合の変化になる")
def _(ran, faller):
    sentence = re.search(r"総合[\d.]+\((.*)\)", ran.out)[1].replace("−", "-")
    move, *parts = map(Decimal, re.findall(r"[-+]\d+\.\d\d", sentence))
    assert move == sum(parts) == Decimal(f"{faller['total'] - faller['total_before']:.2f}")
