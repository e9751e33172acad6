import pytest

from meigara.errors import InputError, LockedError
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


def test_files_saved_with_a_byte_order_mark(home):
    write(home, "meigara.toml", '[report]\r\nlanguage = "ja"  # 日本語', "utf-8-sig")
    write(home, ".env", "JQUANTS_API_KEY=first-line-key\r\n", "utf-8-sig")
    workspace = Workspace.load(home)
    assert workspace.settings.report.language == "ja"
    assert workspace.secret("JQUANTS_API_KEY") == "first-line-key"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[evaluator]\nbakend = 'rules'", "Unknown setting evaluator.bakend"),
        ("colour = 1", "Unknown setting colour"),
        ("[markets.jp.weights]\nvalue = 0.5", "must sum to 1"),
        ("[markets.us]\nsource = 'jquants'", "markets.us.source"),
        ("[markets.jp.slots]\nevent = -1", "markets.jp.slots.event"),
        ("[report\n", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(home, text, named):
    write(home, "meigara.toml", text)
    with pytest.raises(InputError, match=named):
        Workspace.load(home)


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
