import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from tests.support.backups import (
    SMALL,
    archives,
    change_prices,
    copies,
    first_archive,
    nightly,
    prices,
    refusing,
    rewrite,
    tree,
    write_report,
)
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, invent

from meigara import clock
from meigara.cli.restoring import restore_archive
from meigara.errors import StoreError
from meigara.settings.backup import Generations
from meigara.storage import runs
from meigara.storage.access import writing
from meigara.storage.backups import archive as backup_archive
from meigara.storage.backups import backup
from meigara.storage.backups import folder as backup_folder
from meigara.storage.backups.folder import generations
from meigara.storage.setup import start_afresh
from meigara.workspace import Workspace

KEEP_ONE = {"backup": {"keep": {"recent": 1, "daily": 0, "weekly": 0, "monthly": 0}}}


@pytest.fixture
def archive(workspace):
    return first_archive(workspace)


def complete(store, day):
    runs.record(store, runs.Run("jp", day, "running", False, "night", "rules", clock.now()))
    runs.complete(store, "jp", day, forced=False)


def test_a_missing_backup_is_one_that_lacks_a_completed_run(workspace, store):
    assert nightly(workspace, store, only_if_missing=True) is None
    complete(store, date(2026, 2, 12))
    first = nightly(workspace, store, only_if_missing=True)
    assert nightly(workspace, store, only_if_missing=True) is None
    complete(store, LAST)
    second = nightly(workspace, store, only_if_missing=True)
    rewrite(second, lambda members, _: members.update({"meigara.sqlite3": b"decayed"}))
    assert backup.last_good_backup(workspace, store).path == first
    assert nightly(workspace, store, only_if_missing=True) not in (None, first, second)


def test_nightly_backups_can_be_turned_off_but_the_command_still_works(home, archive, meigara):
    (home / "meigara.toml").write_text("[backup]\nnightly = false", "utf-8")
    with writing(Workspace.load(home), "test") as store:
        assert nightly(Workspace.load(home), store) is None
    assert Path(meigara("backup").out.splitlines()[-1]).is_file()


def test_backup_makes_no_workspace_and_keeps_out_of_data(home, meigara, monkeypatch):
    assert (meigara("backup").code, home.exists()) == (2, False)
    with writing(Workspace.load(home), "test"):
        monkeypatch.setenv("MEIGARA_BACKUP__FOLDER", "data")
    assert "lies in data/" in meigara("backup").err


def test_old_parquet_and_old_reports_are_not_handled_again(workspace, archive, store, monkeypatch):
    packed, read = [], backup_archive._sound_reports
    monkeypatch.setattr(
        backup_archive, "_sound_reports", lambda *a: packed.append(a[1]) or read(*a)
    )
    written = {path: path.stat().st_mtime_ns for path in copies(workspace)}
    write_report(store, "2026-02-16-r1.md", "new")
    second = nightly(workspace, store)
    assert [[Path(path).name[:10] for path in month] for month in packed] == [
        ["2026-02-13", "2026-02-16"]
    ]
    assert {path: path.stat().st_mtime_ns for path in copies(workspace)} == written
    assert "reports/2026-01.zip" in ZipFile(second).namelist()


def test_pruning_keeps_exactly_the_parquet_that_kept_archives_name(home, archive):
    workspace, at_first = Workspace.load(home, KEEP_ONE), len(copies(Workspace.load(home)))
    renamed = archive.rename(archive.with_name("before the big import.zip"))
    for close in (1.0, 2.0, 3.0):
        with writing(workspace, "test") as store:
            change_prices(store, close)
            newest = nightly(workspace, store)
    assert archives(workspace) == {renamed, newest}
    assert len(copies(workspace)) == at_first + 1
    shutil.rmtree(workspace.data_dir)
    restore_archive(workspace, renamed)
    assert prices(workspace).equals(invent(**SMALL).prices)


def test_a_store_begun_afresh_prunes_nothing_of_the_lost_one(home, archive):
    workspace = Workspace.load(home, KEEP_ONE)
    shutil.rmtree(workspace.data_dir)
    start_afresh(workspace)
    with writing(workspace, "test") as store:
        assert backup.last_good_backup(workspace, store) is None
        nightly(workspace, store)
    restore_archive(workspace, archive)
    assert prices(workspace).height == 15


def test_an_archive_that_does_not_read_back_prunes_nothing(home, archive, store, monkeypatch):
    def on_a_bad_disk(path, *arguments):
        backup_archive.write_archive(path, *arguments)
        rewrite(path, lambda members, _: members.update({"meigara.sqlite3": b"lost"}))

    monkeypatch.setattr(backup_folder, "write_archive", on_a_bad_disk)
    before = tree(archive.parent)
    with pytest.raises(StoreError, match="did not read back"):
        nightly(Workspace.load(home, KEEP_ONE), store)
    assert tree(archive.parent) == before


def test_a_damaged_store_is_not_backed_up(workspace, archive, store):
    change_prices(store, 1.0)
    newest = max(store.root.rglob("*.parquet"), key=lambda path: path.stat().st_mtime_ns)
    newest.write_bytes(b"decayed")
    with pytest.raises(StoreError, match="missing or damaged"):
        nightly(workspace, store)
    assert archives(workspace) == {archive}


def test_a_decayed_copy_is_mended_within_thirty_nights(workspace, archive, store):
    copy = copies(workspace)[0]
    sound = copy.read_bytes()
    copy.write_bytes(bytes(len(sound)))
    with simulated_clock(datetime(2026, 3, 1, tzinfo=UTC)) as time:
        for _ in range(30):
            time.now += timedelta(days=1)
            nightly(workspace, store)
    assert copy.read_bytes() == sound


def test_generations_thin_out_with_age():
    days = [datetime(2026, 6, 17, tzinfo=UTC) - timedelta(days=age) for age in range(400)]
    taken = [(day, "manual" if day.date() == date(2025, 9, 9) else "night") for day in days]
    kept = generations(taken, Generations(recent=1, daily=2, weekly=3, monthly=3))
    assert [f"{days[place]:%y-%m-%d}" for place in sorted(kept)] == [
        *("26-06-17", "26-06-16"),
        *("26-06-14", "26-06-07"),  # Sundays
        *("26-05-31", "26-04-30"),
        "25-09-09",
    ]


def test_an_archive_or_copy_that_is_open_waits_for_the_next_backup(home, archive, monkeypatch):
    workspace, at_first = Workspace.load(home, KEEP_ONE), copies(Workspace.load(home))
    for verb, pattern in (("rename", "*.zip"), ("unlink", "*.parquet")):
        with monkeypatch.context() as patch, writing(workspace, "test") as store:
            patch.setattr(Path, verb, refusing(verb, pattern))
            change_prices(store, 1.0)
            nightly(workspace, store)
        assert set(at_first) <= set(copies(workspace))
    with writing(workspace, "test") as store:
        newest = nightly(workspace, store)
    assert {path.name for path in archive.parent.glob("meigara-*")} == {newest.name}
    assert len(copies(workspace)) == len(at_first)


@pytest.mark.parametrize("folder", ["mnt/usb/backups", "mnt/backups"])
def test_no_folder_is_made_where_a_disk_should_be(archive, meigara, tmp_path, monkeypatch, folder):
    (tmp_path / "mnt").mkdir()
    monkeypatch.setenv("MEIGARA_BACKUP__FOLDER", str(tmp_path / folder))
    refused = meigara("backup")
    assert (refused.code, "Mount its disk" in refused.err) == (1, True)
    assert "Mount its disk" in meigara("doctor").out
    assert tree(tmp_path / "mnt") == {}
    assert meigara("backup", "--new-folder").code == 0


def test_a_mount_point_that_had_backups_is_not_filled(archive, meigara, tmp_path, monkeypatch):
    (mount := tmp_path / "usb").mkdir()
    monkeypatch.setenv("MEIGARA_BACKUP__FOLDER", str(mount))
    assert meigara("backup").code == 0
    mount.rename(tmp_path / "unplugged")
    mount.mkdir()
    assert (meigara("backup").code, tree(mount)) == (1, {})
    (tmp_path / "unplugged").replace(mount)
    assert meigara("backup").code == 0


def test_prompts_come_back_and_overwrite_none(workspace, home, archive, meigara):
    for role in ("scorer", "analyst"):
        (home / "prompts" / role).mkdir(parents=True)
        (home / "prompts" / role / "mine.md").write_text(f"{role} 一", "utf-8")
    taken = meigara("backup").out.splitlines()[-1]
    shutil.rmtree(home / "prompts" / "scorer")
    (home / "prompts/analyst/mine.md").write_text("edited", "utf-8")
    for _ in range(2):
        assert meigara("restore", taken).code == 0
    texts = {path.read_text("utf-8"): path for path in home.glob("prompts/*/*")}
    assert len(list(home.glob("prompts/*/*"))) == 3
    assert texts["scorer 一"] == home / "prompts/scorer/mine.md"
    assert texts["edited"] == home / "prompts/analyst/mine.md"
    assert texts["analyst 一"].match("analyst/mine-backup-*.md")


def test_an_archive_copied_over_another_pushes_no_generation_out(home, archive):
    workspace = Workspace.load(
        home, {"backup": {"keep": KEEP_ONE["backup"]["keep"] | {"recent": 2}}}
    )
    twins = [archive.with_name(f"meigara-20260101T00000{n}Z-{n}-night.zip") for n in range(5)]
    for twin in twins:
        shutil.copy(archive, twin)
    with writing(workspace, "test") as store:
        newest = nightly(workspace, store)
    assert archives(workspace) == {archive, newest, *twins}
