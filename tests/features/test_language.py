import json
import re
from datetime import date

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.dashboard import draw
from tests.support.markets import LAST, load_market
from tests.support.reports import render_html, render_markdown

from meigara import query
from meigara.night.replay import replay
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.digest import render_digest
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.storage.access import reading
from meigara.web.routes import ROUTES
from meigara.workspace import Workspace

scenarios("language.feature")

# Companies' names have neither two English words in lower case, nor a particle or a full stop.
SENTENCE = {"en": r"\b[a-z]{2,} [a-z]{2,}\b", "ja": r".{0,9}[。、のをはが].{0,9}"}
MARKUP = r"(?s)<(style|script|code).*?</\1>|<[^>]*>|`[^`]*`"
COMMAND = r"meigara( [a-z]+)+|--[a-z]+"


@given(parsers.parse("言語を {language} にして、ルールで数日分を再現した"))
def replayed(home, language):
    settings = (
        f'evaluator.backend = "rules"\nsignals.ichimoku = "shown"\nreport.language = "{language}"'
    )
    home.mkdir(exist_ok=True)
    (home / "meigara.toml").write_text(settings, encoding="utf-8")
    workspace = Workspace.load(home)
    load_market(workspace, "jp", stocks=20, days=130)
    replay(workspace, "jp", date(2026, 2, 10), LAST)


@when(
    parsers.parse("レポート、ダイジェスト、コマンド、ダッシュボードを {language} で読む"),
    target_fixture="shown",
)
def shown(home, meigara, language):
    workspace = Workspace.load(home, {"report": {"language": language}})
    with reading(workspace) as store:
        briefing = read_briefing(StoredDay.of(store, workspace.market("jp"), workspace.settings))
    code, words = next(iter(briefing.cards)), Wording(language, "JPY")
    renders = render_html, render_markdown, render_digest
    commands = ["top"], ["explain", code], ["results"], ["scorecard"], ["gate"]
    return {
        **{render.__name__: render(briefing, words) for render in renders},
        **{
            each[0]: meigara(*each, "--language", language).out.replace(str(home), "")
            for each in commands
        },
        **{
            f"{page} page": draw(home, page, code=code, language=language).text.replace(
                str(home), ""
            )
            for page in ROUTES
        },
    }


@when("夜間処理、ウォッチ、バックアップと復元のコマンドを使う", target_fixture="shown")
def answered(home, meigara):
    code = query("SELECT min(code) FROM listings", home=home).item()
    commands = (
        "init",
        "run --direct",
        "run --direct --force",
        "run --direct --date 2026-02-11",
        "replay --market jp --from 2026-02-10 --to 2026-02-13",
        "watch",
        f"watch add {code}",
        f"watch remove {code}",
        "backup",
        "restore --repair",
    )
    ran = {each: meigara(*each.split()) for each in commands}
    ran["restore"] = meigara("restore", ran["backup"].out.splitlines()[-1])
    assert {each.code for each in ran.values()} == {0}
    return {name: each.out.replace(str(home), "") for name, each in ran.items()}


@then(parsers.parse("{language} の文はどこにもない"))
def no_sentence(shown, language):
    assert all(shown.values())
    texts = {name: re.sub(f"{MARKUP}|{COMMAND}", "|", text) for name, text in shown.items()}
    found = {name: re.findall(SENTENCE[language], text) for name, text in texts.items()}
    assert {name: words for name, words in found.items() if words} == {}


@then(parsers.parse("ルールの要約は「{read}」で始まり、ビューには「{stored}」のまま残る"))
def summaries(shown, meigara, read, stored):
    assert all(read in shown[name] for name in ("explain", "stock page"))
    assert read not in shown["render_html"]
    rows = json.loads(meigara("sql", "SELECT summary FROM evaluations", "--format", "json").out)
    assert rows and all(row["summary"].startswith(stored) for row in rows)
