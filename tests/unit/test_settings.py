from importlib.resources import files
from pathlib import Path

import pytest

from meigara import signals
from meigara.errors import InputError, LockedError
from meigara.settings.evaluator import BACKENDS
from meigara.settings.markets import LIVE_SOURCES
from meigara.settings.signals import SIGNAL_NAMES
from meigara.workspace import Workspace


def write(home, name, text, encoding="utf-8"):
    home.mkdir(exist_ok=True)
    (home / name).write_text(text, encoding=encoding)


def test_later_layers_win_key_by_key(home, monkeypatch):
    write(home, "meigara.toml", "[markets.jp.slots]\nevent = 1\noverdue = 1\ndiscovery = 1")
    write(
        home, ".env", "MEIGARA_MARKETS__JP__SLOTS__OVERDUE=2\nMEIGARA_MARKETS__JP__SLOTS__EVENT=2"
    )
    monkeypatch.setenv("MEIGARA_MARKETS__JP__SLOTS__EVENT", "3")
    markets = Workspace.load(home).settings.markets
    assert markets.jp.slots.model_dump() == {"event": 3, "overdue": 2, "discovery": 1, "revival": 2}
    assert markets.us.slots.total == 30


def test_a_key_wins_over_its_table_and_may_name_another_variable(home):
    lines = ["CAP=7", "MEIGARA_EVALUATOR__BUDGET__DAILY_USD=${CAP}"]
    lines += ['MEIGARA_EVALUATOR__BUDGET={"daily_usd": 1, "monthly_usd": 2}']
    write(home, ".env", "\n".join(lines))
    budget = Workspace.load(home).settings.evaluator.budget
    assert (budget.daily_usd, budget.monthly_usd) == (7, 2)


def test_files_saved_with_a_byte_order_mark(home):
    write(home, "meigara.toml", '[report]\r\nlanguage = "ja"  # 日本語', "utf-8-sig")
    write(home, ".env", "JQUANTS_API_KEY=first-line-key\r\n", "utf-8-sig")
    workspace = Workspace.load(home)
    assert workspace.settings.report.language == "ja"
    assert workspace.secret("JQUANTS_API_KEY") == "first-line-key"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[evaluator]\nbakend = 'rules'", "evaluator.bakend. The nearest is evaluator.backend. "),
        ("backend = 'rules'", "The nearest is evaluator.backend. Mend it in meigara.toml"),
        ("[evaluator]\ndaily_usd = 1", "The nearest is evaluator.budget.daily_usd"),
        ("[notify.targets.me]\nurl = 'json://x'\nonw = true", "nearest is notify.targets.me.own"),
        ("colour = 1", "Unknown setting colour"),
        ("[markets.jp.weights]\nvalue = 0.5", "must sum to 1"),
        ("[markets.us]\nsource = 'jquants'", "markets.us.source must be files or sec"),
        ("[evaluator]\nbackend = 'gpt'", "should be one of anthropic, claude-cli, openai, rules"),
        ("[signals]\nmacd = 'shown'", "there is no signal macd, only ichimoku"),
        ("[markets.jp.slots]\nevent = -1", "markets.jp.slots.event"),
        ("[report\n", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(home, text, named):
    write(home, "meigara.toml", text)
    with pytest.raises(InputError, match=named):
        Workspace.load(home)


BACKEND = "MEIGARA_EVALUATOR__BACKEND"


def refusal(home):
    with pytest.raises(InputError) as refused:
        Workspace.load(home)
    assert "s3cret" not in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("MEIGARA_EVALUATOR_BACKEND", BACKEND),
        ("meigara_evaluator_backend", BACKEND),
        ("MEIGARA__EVALUATOR__BACKEND", BACKEND),
        ("MEIGARA_EVALUATER__BACKEND", BACKEND),
        ("MEIGARA_EVALUATOR__BACKEND__X", BACKEND),
        ("MEIGARA_BACKEND", BACKEND),
        ("MEIGRA_EVALUATOR__BACKEND", BACKEND),
        ("MIEGARA_EVALUATOR__BACKEND", BACKEND),
        ("MEIGARA.EVALUATOR.BACKEND", BACKEND),
        ("MEIGARA_EVALUATOR__BUDGET_DAILY_USD", "MEIGARA_EVALUATOR__BUDGET__DAILY_USD"),
        ("MEIGARA_EVALUATOR__BUDGET__MONTLY_USD", "MEIGARA_EVALUATOR__BUDGET__MONTHLY_USD"),
        ("MEIGARA_NOTIFY_TARGETS_CLUB_URL", "MEIGARA_NOTIFY__TARGETS__CLUB__URL"),
        ("MEIGARA_HOEM", "MEIGARA_HOME"),
    ],
)
def test_a_variable_that_is_no_setting_is_refused(home, monkeypatch, name, nearest):
    said = f"is no setting. The nearest is {nearest}."
    write(home, ".env", f"# Mine\r\nOTHER=1\r\n\r\n{name}=s3cret\r\n")
    assert refusal(home) == f"{name} (line 4 of .env) {said}"
    write(home, ".env", "")
    monkeypatch.setenv(name, "s3cret")
    assert refusal(home).upper() == f"{name} (in the environment) {said}".upper()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (f"{BACKEND} rules", BACKEND),
        (f"{BACKEND}: rules", BACKEND),
        (f"{BACKEND}＝rules", BACKEND),
        (f'{BACKEND}="rules', BACKEND),
        (f"set {BACKEND}=rules", BACKEND),
        (f"$env:{BACKEND}='rules'", BACKEND),
        (f"\u200b{BACKEND}=rules", BACKEND),
        ("ＭＥＩＧＡＲＡ＿EVALUATOR__BACKEND=rules", BACKEND),
        (f"ANTHROPIC_API_KEY=s3cret{BACKEND}=rules", BACKEND),
        (BACKEND, BACKEND),
        ("EVALUATOR__BACKEND=rules", BACKEND),
        ('evaluator.backend = "rules"', BACKEND),
        ("[evaluator]", "NAME=value"),
        ("sk-s3cret", "NAME=value"),
        ("json://127.0.0.1/s3cret?a=1", "NAME=value"),
        ("MEIGARA_NOTIFY__URLS=json://127.0.0.1/s3cret", "as JSON"),
        ("MEIGARA_EVALUATOR__BUDGET__DAILY_USD=s3cret", "valid number"),
        ('MEIGARA_EVALUATOR={"bakend": "s3cret"}', "The nearest is evaluator.backend"),
        ("MEIGARA_HOME=elsewhere", "--home"),
    ],
)
def test_a_line_that_would_be_ignored_is_refused(home, line, named):
    write(home, ".env", f"OTHER=1\n\n{line}\n")
    said = refusal(home)
    assert ("line 3 of .env" in said, named in said) == (True, True), said


def test_what_works_or_is_anothers_is_not_refused(home, monkeypatch):
    lines = [
        "export meigara_evaluator__backend = 'rules'  # free",
        "MEIGARA_NOTIFY__TARGETS__家族__URL=json://127.0.0.1",
        "MEIGARA_NOTIFY__URLS='[\n\"json://127.0.0.1\"\n]'",
        'MEIGARA_LEARNING__REVIEWED_BREAKS__JP=["2026-02-13"]',
        "MEDIA_URL=x\nREPORT_TITLE=x\nEMPTY=",
    ]
    write(home, ".env", "\n".join(lines))
    for name in ("MEIGARA_HOME", "REPORT_LANGUAGE", "MEGA_BACKUP_FOLDER", "_"):
        monkeypatch.setenv(name, "x")
    settings = Workspace.load(home).settings
    assert (settings.evaluator.backend, len(settings.notify.recipients)) == ("rules", 2)


def test_a_file_that_notepad_renamed_is_not_passed_over(home):
    write(home, ".env.txt", f"{BACKEND}=rules")
    assert "Rename it to .env" in refusal(home)


def test_a_file_in_shift_jis_is_named(home):
    write(home, "meigara.toml", "# 設定", "cp932")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        Workspace.load(home)


def test_a_malformed_list_does_not_echo_its_secret(home, monkeypatch):
    monkeypatch.setenv("MEIGARA_NOTIFY__URLS", '["json://127.0.0.1/secret-path"')
    with pytest.raises(InputError) as refused:
        Workspace.load(home)
    assert "secret-path" not in str(refused.value)


def test_keys_and_urls_are_hidden(home):
    write(home, ".env", "ANTHROPIC_API_KEY=sk-invented-123")
    workspace = Workspace.load(home, {"notify": {"urls": ["json://127.0.0.1/hook-456"]}})
    said = workspace.redact("sk-invented-123 failed at json://127.0.0.1/hook-456")
    assert said == "[hidden] failed at [hidden]"


def test_a_second_writer_is_told_who_holds_the_lock(workspace):
    with workspace.lock("sync"), pytest.raises(LockedError, match=r"`sync` \(process \d+"):
        workspace.lock("run").__enter__()
    with workspace.lock("run"):
        pass


def test_the_names_that_settings_take_are_those_of_the_modules():
    package = files("meigara")
    backends = (package / "evaluation" / "backends").glob("[!_]*.py")
    assert {file.stem.replace("_", "-") for file in backends} == set(BACKENDS) - {"rules"}
    assert set(SIGNAL_NAMES) == {file.stem for file in Path(signals.__file__).parent.glob("*.toml")}
    for names in LIVE_SOURCES.values():
        assert all((package / "sources" / name / "sync.py").is_file() for name in names)
