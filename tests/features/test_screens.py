import json
import re
from datetime import date

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.screening import Screened

from meigara.night.night import run_night
from meigara.storage.access import writing
from meigara.workspace import Workspace

scenarios("screens.feature")


def flat(text):
    return " ".join(text.replace("\\", "").split())


@given(parsers.re("PBR と ROE が次の会社があり.*"))
def _(home, workspace, datatable):
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        for code, pbr, roe in datatable[1:]:
            equity, last = 1e10 / float(pbr), {"1001": 1099, "1002": 900}.get(code, 1001)
            closes = [*(1000 - n % 2 for n in range(129)), last]
            income = equity * float(roe) if roe else None
            market.sound_company(code, closes, equity=equity, net_income=income)
        market.save()
    (home / "meigara.toml").write_text('evaluator.backend = "rules"\n', encoding="utf-8")


@given("設定に次を書いた")
def _(home, docstring):
    with (home / "meigara.toml").open("a", encoding="utf-8") as file:
        file.write(docstring)


@given(parsers.parse("「{formula}」を {name} という名前で、ダイジェスト付きで保存した"))
def _(meigara, formula, name):
    assert meigara("screen", formula, "--save", name, "--digest").code == 0


@when(parsers.parse("「{formula}」を ROE の高い順に絞り込む"), target_fixture="asked")
def _(formula):
    return "screen", formula, "--rank-by", "roe"


@when(
    parsers.re(r"(式を「(?P<formula>.+)」に変えて )?(?P<day>[\d-]+) を実行する"),
    target_fixture="report",
)
def _(home, formula, day):
    if formula:
        path = home / "meigara.toml"
        text = re.sub('formula = ".*?"', f'formula = "{formula}"', path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
    return run_night(Workspace.load(home), "jp", date.fromisoformat(day)).report


@then(parsers.parse("該当は「{codes}」である"))
def _(meigara, asked, codes):
    found = json.loads(meigara(*asked, "--format", "json").out)
    assert [row["code"] for row in found] == codes.split()


@then(parsers.parse("画面に「{text}」と出る"))
def _(meigara, asked, text):
    assert text in flat(meigara(*asked).out)


@then(parsers.re("(?P<part>.*(レポート|ダイジェスト))に「(?P<text>.+)」(?P<how>と出る|は出ない)"))
def _(report, part, text, how):
    shown = {"レポート": report.markdown, "ダイジェスト": report.digest}.get(
        part, report.shared_digest
    )
    assert (text in flat(shown)) == (how == "と出る"), shown


@then(parsers.parse("{code} の説明に「{text}」と出る"))
def _(meigara, code, text):
    assert text in flat(meigara("explain", code).out)


@then(parsers.parse("成績表の採点の変化は「{text}」だけである"))
def _(meigara, text):
    said = flat(meigara("scorecard").out)
    assert text in said
    assert said.count("the scoring changed") == 1


@then(parsers.parse("診断に「{text}」と出る"))
def _(meigara, text):
    assert text in flat(meigara("doctor").out)
