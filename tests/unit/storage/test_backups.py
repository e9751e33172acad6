import shutil
import tomllib
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from pydantic import TypeAdapter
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
)
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, invent

from meigara import clock
from meigara.cli.restoring import restore_archive
from meigara.errors import StoreError
from meigara.settings import Settings
from meigara.settings.backup import Generations
from meigara.storage import reports, runs
from meigara.storage.access import writing
from meigara.storage.backups import archive as backup_archive
from meigara.storage.backups import backup, own_files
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


def add_report(store, day, text):
    return reports.add(store, "jp", day, reports.Draft("en", text, f"<p>{text}", "", {}))


def test_parquet_files_and_reports_are_copied_once_for_all_archives(workspace, archive, store):
    add_report(store, LAST, "first")
    nightly(workspace, store)
    written = {path: path.stat().st_mtime_ns for path in copies(workspace)}
    add_report(store, date(2026, 2, 16), "second")
    newest = nightly(workspace, store)
    assert {path: path.stat().st_mtime_ns for path in written} == written
    assert len(copies(workspace)) == len(written) + 2
    with ZipFile(newest) as opened, ZipFile(opened.open("reports/2026-02.zip")) as month:
        assert month.namelist() == ["reports/jp/2026-02-13-r1.md"]  # which the store does not list


def test_reports_come_back_and_a_lost_one_is_named(workspace, archive):
    with writing(workspace, "test") as store:
        report = add_report(store, LAST, "朝")
        newest = nightly(workspace, store)
    shutil.rmtree(workspace.data_dir)
    (newest.parent / f"parquet/{report.html_sha256}.report.gz").write_bytes(b"decayed")
    restored = restore_archive(workspace, newest)
    assert (workspace.data_dir / report.markdown_path).read_text("utf-8") == "朝"
    assert restored.lost_reports == [workspace.data_dir / report.html_path]


def test_saved_screens_are_backed_up_and_secrets_are_not(home, archive, meigara):
    screen = '[screens."割安"]\nwhere = "pbr < 1"\n'
    secrets = """# urls = ["json://host/SECRET"]
        [notify]
        urls = ["json://host/SECRET"]
        [sources.sec]
        contact = "SECRET me@example.com"
    """
    (home / "meigara.toml").write_text(screen + secrets, "utf-8")
    taken = meigara("backup").out.splitlines()[-1]
    assert "settings" not in meigara("restore", taken).out
    (home / "meigara.toml").unlink()
    said = meigara("restore", taken).out
    (kept,) = home.glob("*.toml")
    assert kept.match("meigara-backup-*.toml") and str(kept) in said
    assert tomllib.loads(kept.read_text("utf-8")) == tomllib.loads(screen)
    assert "SECRET" not in kept.read_text("utf-8")


def test_every_secret_setting_is_in_a_table_that_backups_leave_out():
    tables = {name: field.annotation for name, field in Settings.model_fields.items()}
    secret = [
        name for name, kind in tables.items() if "writeOnly" in str(TypeAdapter(kind).json_schema())
    ]
    assert sorted(secret) == sorted(own_files.SECRET_TABLES)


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
    report, folder = add_report(store, LAST, "text"), backup.folder_of(workspace)
    copy = copies(workspace)[0]
    sound = copy.read_bytes()
    nightly(workspace, store)
    for each in (copy, *copy.parent.glob("*.gz")):
        each.write_bytes(bytes(each.stat().st_size))
    with simulated_clock(datetime(2026, 3, 1, tzinfo=UTC)) as time:
        for _ in range(30):
            time.now += timedelta(days=1)
            nightly(workspace, store)
    assert (copy.read_bytes(), folder.report(report.markdown_sha256)) == (sound, b"text")


def test_generations_thin_out_with_age():
    days = [datetime(2026, 6, 17, tzinfo=UTC) - timedelta(days=age) for age in range(400)]
    taken = [(day, "manual" if day.date() == date(2025, 9, 9) else "night") for day in days]
    kept = generations(taken, Generations(recent=1, daily=2, weekly=3, monthly=3))
    assert [f"{days[place]:%y-%m-%d}" for place in sorted(kept)] == [
        *("26-06-17", "26-06-16"),
        *("26-06-14", "26-06-07"),  # Sundays
        *("26-06-04", "26-05-04"),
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
