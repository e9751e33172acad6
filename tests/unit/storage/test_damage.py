import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from tests.support.backups import tree
from tests.support.damage import DAYS, Damage, command, files_of, flip, night
from tests.support.markets import write_market
from tests.support.message_sink import MessageSink

import meigara

DATABASE = "data/meigara.sqlite3"


@pytest.fixture(scope="module")
def damage(tmp_path_factory):
    umask = os.umask(0o022)
    yield Damage(tmp_path_factory.mktemp("damage"))
    os.umask(umask)


@pytest.fixture
def home(damage):
    return damage.copy()


def newest_archive(home):
    return max(home.glob("backups/*.zip"))


@pytest.mark.parametrize(
    ("kind", "harm", "ending"),
    [
        ("database", "flipped", "refused"),
        ("database", "cut", "refused"),
        ("database", "older", "refused"),
        ("market data", "flipped", "refused"),
        ("report", "cut", "right"),
        ("archive", "deleted", "right"),
        ("identity", "emptied", "right"),
    ],
)
def test_a_night_is_right_or_names_a_mend_that_works(damage, kind, harm, ending):
    assert damage.trial(kind, harm, random.Random(1)) == ending


@pytest.mark.parametrize(
    "lose",
    [
        lambda home: (home / DATABASE).write_bytes(b""),
        lambda home: (home / DATABASE).unlink(),
        lambda home: shutil.rmtree(home / "data"),
    ],
)
def test_a_lost_store_is_refused_and_announced_with_its_backup(home, lose, tmp_path, monkeypatch):
    write_market(tmp_path, stocks=3, days=5)
    lose(home)
    before, archive = tree(home / "data"), str(newest_archive(home))
    with MessageSink() as sink:
        monkeypatch.setenv("MEIGARA_NOTIFY__URLS", f'["{sink.url}"]')
        writers = ["run", "--direct"], ["init"], ["import", "--market", "jp", str(tmp_path)]
        for arguments in (*writers, ["doctor"], ["status"], ["backup"]):
            code, said = command(home, *arguments)
            assert (code, archive in said) == (1, True), said
    assert [archive in notice.body for notice in sink.of_kind("failed")] == [True] * len(writers)
    assert tree(home / "data") == before


def test_starting_afresh_deletes_nothing(home):
    (home / DATABASE).unlink()
    before = sorted(path.name for path in home.rglob("*.parquet"))
    assert command(home, "init", "--afresh")[0] == 0
    assert meigara.query("FROM prices", home=home).is_empty()
    assert sorted(path.name for path in home.rglob("*.parquet")) == before


def test_a_new_workspace_may_share_a_backup_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("MEIGARA_BACKUP__FOLDER", str(home / "backups"))
    assert command(tmp_path / "second", "init")[0] == 0


def test_an_older_database_taken_on_purpose_destroys_no_later_file(home, damage):
    shutil.copy(damage.older / DATABASE, home / DATABASE)
    assert "older copy" in night(home)[1]
    (home / ".meigara.store").unlink()
    before = tree(home / "data/parquet") | tree(home / "data/reports")
    assert night(home)[0] == 0
    assert before.items() <= tree(home / "data").items()
    assert "does not list" in command(home, "doctor")[1]


@pytest.mark.parametrize("edit", ["VACUUM", "DELETE FROM run_notes", "UPDATE runs SET cause = 'x'"])
def test_a_change_made_through_sqlite_is_no_damage(home, edit):
    with closing(sqlite3.connect(home / DATABASE, isolation_level=None)) as connection:
        connection.execute(edit)
    assert command(home, "init")[0] == 0


def test_every_command_names_a_damaged_file_and_no_backup_is_taken(home):
    flip(damaged := max(home.glob("data/parquet/statements/jp/2025*")), 200)
    archives = tree(home / "backups")
    for arguments in (
        ["run", "--direct"],
        ["verify"],
        ["backup"],
        ["doctor"],
        ["sql", "FROM statements"],
    ):
        code, said = command(home, *arguments)
        assert (code, str(damaged) in said, "restore --repair" in said) == (1, True, True), said
    assert tree(home / "backups") == archives


def test_a_file_that_no_backup_has_is_not_called_repaired(home):
    flip(damaged := min(home.glob("data/parquet/listings/jp/*")), 200)
    shutil.rmtree(home / "backups/parquet")
    code, said = command(home, "restore", "--repair")
    assert (code, f"No backup has a sound copy of {damaged}" in said) == (1, True)


def test_a_damaged_report_never_displaces_its_sound_copy(home):
    report = home / f"data/reports/jp/{DAYS[0]}-r1.md"
    sound, older = report.read_bytes(), list(home.glob("backups/*.zip"))
    report.write_bytes(b"")
    assert "restore --repair" in command(home, "doctor")[1]
    assert command(home, "backup")[0] == 0
    for archive in older:
        archive.unlink()
    assert command(home, "restore", "--repair")[0] == 0
    assert report.read_bytes() == sound


@pytest.mark.skipif(os.name != "posix", reason="no file modes")
def test_the_owner_alone_may_read_what_is_written_or_restored(home):
    (home / ".prefect").mkdir()
    others = [home / ".env", home / ".prefect/prefect.db"]
    for path in others:
        path.touch()
    assert command(home, "restore", str(newest_archive(home)))[0] == 0
    kept = [*others, home / "meigara.toml", *(home / path for path in files_of(home))]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []
