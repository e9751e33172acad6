"""What each released version stored must open whole, and carry on."""

import json
import shutil
import tarfile
from collections import Counter
from datetime import date
from pathlib import Path

import pytest
from tests.support.messages_server import MessagesServer

from meigara import query
from meigara.storage.backups.archive import read_archive
from meigara.storage.store import DATABASE_FILE

RELEASED_FORMATS = sorted(
    int(path.name.split(".")[0]) for path in Path(__file__).parent.glob("*.xz")
)
# The methods that have scored its days, once a further night has run.
METHODS = {1: (1, 2), 2: (2,)}
# How many of its evaluations that night makes anew, for being of an older prompt.
RENEWED = {1: 2, 2: 0}


@pytest.mark.parametrize("from_backup", [False, True])
@pytest.mark.parametrize("version", RELEASED_FORMATS)
def test_it_opens_whole_and_runs_a_further_night(
    meigara, home, tmp_path, monkeypatch, version, from_backup
):
    unpacked(home, version)
    if from_backup:
        shutil.rmtree(home / "data")
        (archive,) = home.glob("backups/*manual*.zip")
        assert meigara("restore", archive).code == 0

    def sql(query):
        return json.loads(meigara("sql", query, "--format", "json").out)

    views = list((tmp_path / "views").iterdir())
    assert len(views) > 20
    for view in views:
        then = json.loads(view.read_text(encoding="utf-8"))
        now = sql(f"SELECT {', '.join(map(json.dumps, then[0])) if then else '*'} FROM {view.stem}")
        assert Counter(map(json.dumps, now)) == Counter(map(json.dumps, then)), view.stem
    assert meigara("verify").code == 0

    # With slots to spare, every evaluation by an older prompt would be made anew.
    for line, slots in {"EVENT": 0, "OVERDUE": 2, "DISCOVERY": 0, "REVIVAL": 0}.items():
        monkeypatch.setenv(f"MEIGARA_MARKETS__JP__SLOTS__{line}", str(slots))
    with MessagesServer() as claude:
        claude.connect(home)
        assert meigara("run", "--direct", "--date", "2026-02-13").code == 0
    assert meigara("verify", "--date", "2026-02-13").code == 0
    assert sql("SELECT DISTINCT method FROM run_settings ORDER BY 1") == [
        {"method": method} for method in METHODS[version]
    ]
    # The evaluations that the old version paid for still rank.
    kept = "FROM tiers WHERE date = '2026-02-13' AND last_evaluated_on = '2026-02-12'"
    assert sql(f"SELECT track, count(tier) AS n {kept} GROUP BY 1") == [
        {"track": "model", "n": 11 - RENEWED[version]}
    ]


def unpacked(home, version):
    with tarfile.open(Path(__file__).parent / f"{version}.tar.xz") as frozen:
        frozen.extractall(home.parent, filter="data")
    return (home.parent / "workspace").rename(home) / "data"


def test_reading_format_1_backs_it_up_migrates_it_and_makes_it_private(home):
    unpacked(home, 1)
    assert query("SELECT max(date) FROM tiers", home=home).item() == date(2026, 2, 12)
    (archive,) = home.glob("backups/*-upgrade.zip")
    assert read_archive(archive).manifest.store_format == 1
    kept = [home / "meigara.toml", *home.glob("data/**/*"), *home.glob("backups/**/*")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    "lose", [lambda data: (data / DATABASE_FILE).write_bytes(b""), shutil.rmtree]
)
def test_a_lost_store_of_format_1_is_not_begun_anew(meigara, home, lose):
    lose(data := unpacked(home, 1))
    before = set(data.rglob("*"))
    refused = meigara("init")
    assert (refused.code, f'restore "{home / "backups"}' in refused.err) == (1, True)
    assert set(data.rglob("*")) == before


def test_a_damaged_file_of_format_1_is_repaired_before_the_migration(meigara, home):
    min(unpacked(home, 1).glob("parquet/statements/*/*")).write_bytes(b"PAR1")
    assert "restore --repair" in meigara("top").err
    assert (meigara("restore", "--repair").code, meigara("top").code) == (0, 0)


def test_a_first_pass_after_the_upgrade_judges_by_todays_figures(meigara, home, monkeypatch):
    unpacked(home, 1)
    monkeypatch.setenv("MEIGARA_EVALUATOR__BACKEND", "rules")
    assert meigara("first-pass", "--yes").code == 0
    made = query(
        """SELECT summary, roe, core_roe FROM evaluations JOIN quant_scores USING (date, code)
           WHERE track = 'rules' AND date = '2026-02-12' AND roe > 0""",
        home=home,
    )
    # Version 0.1 had no core profit, and its stored day stays as it was.
    assert made.height > 5 and made["core_roe"].is_null().all()
    assert [text for text, roe, _ in made.rows() if f"実質ROE {roe:.1%}" not in text] == []


def test_a_note_after_the_upgrade_is_written_from_todays_figures(meigara, home):
    unpacked(home, 1)
    code = query("SELECT min(code) FROM tiers", home=home).item()
    with MessagesServer() as claude:
        claude.connect(home)
        assert meigara("review", code).code == 0
    assert "core_net_income_ttm" in claude.calls[-1].task
