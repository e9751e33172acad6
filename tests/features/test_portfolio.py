# ruff: noqa: F811
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.portfolio import owner  # noqa: F401

scenarios("portfolio.feature")


@given(parsers.parse("{day} に {code} を {count:d} 株保有していた"), target_fixture="told")
@when(parsers.parse("{day} に {code} を {count:d} 株保有していると取り込む"), target_fixture="told")
def importing(owner, day, code, count):
    return owner.imports(f"銘柄コード,保有株数,口座\n{code},{count},特定\n", day=day).out


@when("取り込みを取り消す")
def undoing(owner):
    assert owner.meigara("portfolio", "undo").code == 0


@then(parsers.parse("「{text}」と表示される"))
def shown(told, text):
    assert text in told


@then(parsers.parse("{day} の {code} は {count:d} 株で {value:d} 円である"))
def worth(owner, day, code, count, value):
    assert owner.holds("quantity", "value", day=day) == {("特定", code): (count, value)}
