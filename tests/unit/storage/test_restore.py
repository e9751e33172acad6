import hashlib
import io
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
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
    rewrite,
    tree,
)
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, invent
from tests.support.message_sink import TOKEN, MessageSink

from meigara import clock
from meigara.cli.restoring import restore_archive
from meigara.errors import InputError, LockedError, StoreError
from meigara.evaluation.costs import ledger
from meigara.notify import messages
from meigara.storage import schema
from meigara.storage.access import MarketContext, reading, writing
from meigara.workspace import Workspace


@pytest.fixture
def archive(workspace):
    return first_archive(workspace)


def spend(store, usd):
    call = dict.fromkeys(("code", "role", "backend", "model", "prompt_version", "status"), "x")
    call |= {"market": "jp", "date": LAST, "account": f"jp {LAST}", "requested_at": clock.now()}
    store.database.insert("llm_calls", [call | {"reserved_usd": usd, "cost_usd": usd}])


def spent(workspace):
    with reading(workspace) as store:
        account = ledger.night_account("jp", LAST, workspace.settings.evaluator.budget)
        balance = ledger.balance(store, account)
        return balance.spent, balance.spent_this_month


def described(content):
    return {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def with_month(name, content, stated_size):
    def edit(members, manifest):
        packed = io.BytesIO()
        with ZipFile(packed, "w") as month:
            month.writestr(name, content)
        members["reports/other.zip"] = packed.getvalue()
        stated = described(packed.getvalue()) | {"listing": "", "unpacked_size": stated_size}
        manifest["reports"]["reports/other.zip"] = stated

    return edit


def with_text_for_a_database(members, manifest):
    members["meigara.sqlite3"] = b"not a database" * 100
    manifest["database"] = described(members["meigara.sqlite3"])


def test_a_deleted_store_comes_back_whole(workspace, archive, meigara):
    with reading(workspace) as store:
        tables = list(store.database.connection.iterdump())
    shutil.rmtree(workspace.data_dir)
    restored = meigara("restore", archive)
    assert (restored.code, "on record in spending/" in restored.out) == (0, True)
    assert prices(workspace).equals(invent(**SMALL).prices)
    assert (workspace.data_dir / "reports/jp/2026-01-30-r1.md").read_text("utf-8") == "一月"
    with reading(workspace) as store:
        assert list(store.database.connection.iterdump()) == tables


def test_the_present_store_is_set_aside_and_other_files_stay(workspace, archive):
    with writing(workspace, "test") as store:
        change_prices(store, 1.0)
    (workspace.data_dir / "mine.csv").touch()
    aside = restore_archive(workspace, archive).set_aside
    assert prices(workspace).equals(invent(**SMALL).prices)
    assert (workspace.data_dir / "mine.csv").exists()
    former = Workspace.load(workspace.home.parent / "former")
    shutil.copytree(aside, former.data_dir)
    assert set(prices(former)["close"]) == {1.0}


def test_a_damaged_store_is_replaced(workspace, archive):
    (workspace.data_dir / "meigara.sqlite3").write_bytes(b"rubbish" * 1000)
    restored = restore_archive(workspace, archive)
    assert restored.carried is None
    assert (restored.set_aside / "meigara.sqlite3").read_bytes() == b"rubbish" * 1000
    assert prices(workspace).height == 15


def test_a_copied_folder_restores_on_another_machine(workspace, archive, tmp_path):
    stick = shutil.copytree(archive.parent, tmp_path / "USB メモリ")
    elsewhere = Workspace.load(tmp_path / "new home #2")
    restore_archive(elsewhere, stick / archive.name)
    assert prices(elsewhere).equals(prices(workspace))


def test_spending_since_the_backup_still_counts_once(workspace):
    with simulated_clock(datetime(2026, 2, 13, 9, tzinfo=UTC)):
        with writing(workspace, "test") as store:
            spend(store, 0.25)
            archive = nightly(workspace, store)
            spend(store, 0.5)
            spend(store, 2.0)
        for _ in range(2):
            assert restore_archive(workspace, archive).carried == 2.5
            assert spent(workspace) == (2.75, 2.75)


def test_a_restored_outbox_sends_nothing_old_or_twice_and_no_secret_is_archived(home):
    with MessageSink() as sink:
        workspace = Workspace.load(home, {"notify": {"urls": [sink.url]}})

        def tell(store, *days):
            for day in days:
                messages.queue(
                    MarketContext(workspace, store, workspace.market("jp")), day, "digest", "hi"
                )

        with writing(workspace, "test") as store:
            tell(store, date(2026, 2, 10))
            archive = nightly(workspace, store)
        shutil.rmtree(workspace.data_dir)
        restore_archive(workspace, archive)
        for _ in range(2):
            with writing(workspace, "test") as store:
                tell(store, LAST)
                messages.send_pending(workspace, store)
            restore_archive(workspace, archive)
    assert sink.titles == ["Meigara digest: jp 2026-02-13"]
    with ZipFile(archive) as opened:
        assert not any(TOKEN.encode() in opened.read(name) for name in opened.namelist())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda members, _: members.pop("meigara.sqlite3"), "it has no meigara.sqlite3"),
        (lambda members, _: members.update({"reports/2026-01.zip": b"x"}), "checksum"),
        (lambda _, manifest: manifest.update(store_format=999), "newer Meigara"),
        (lambda _, manifest: manifest.update(archive_format=2, parquet=0), "newer Meigara"),
        (lambda _, manifest: manifest["database"].update(size=10), "is over 10 bytes"),
        (lambda _, manifest: manifest["parquet"].popitem(), "not what the manifest describes"),
        (lambda _, m: m["parquet"].update({"parquet/../../x": described(b"")}), "not valid"),
        (with_month("reports/../../x.md", "x", 1), "is no report"),
        (with_month("reports/x.md", "x" * 1000, 1), "larger than it may be"),
        (with_text_for_a_database, "not what the manifest describes"),
    ],
)
def test_a_bad_archive_is_refused_with_nothing_changed(workspace, archive, meigara, edit, cause):
    rewrite(archive, edit)
    before = tree(workspace.data_dir)
    refused = meigara("restore", archive)
    assert (refused.code, cause in refused.err) == (2, True), refused.err
    assert tree(workspace.data_dir) == before


def test_no_flipped_bit_or_lost_tail_restores_anything_wrong(workspace, archive):
    sound, draw = archive.read_bytes(), random.Random(1)
    structure = [*range(60), *range(len(sound) - 300, len(sound))]
    for place in draw.sample(structure, 14) + draw.sample(range(len(sound)), 6):
        flipped = (
            sound[:place] + bytes([sound[place] ^ 1 << draw.randrange(8)]) + sound[place + 1 :]
        )
        for content in (flipped, sound[:place]):
            shutil.rmtree(workspace.data_dir, ignore_errors=True)
            archive.write_bytes(content)
            try:
                restore_archive(workspace, archive)
            except InputError:
                assert not workspace.data_dir.exists()
            else:  # only a time or a comment was hit
                assert prices(workspace).equals(invent(**SMALL).prices)


def test_a_damaged_parquet_copy_is_named(workspace, archive):
    shutil.rmtree(workspace.data_dir)
    copies(workspace)[0].write_bytes(b"decayed")
    with pytest.raises(InputError, match=copies(workspace)[0].name):
        restore_archive(workspace, archive)


def test_a_wrong_path_is_answered_with_the_newest_archive(archive, meigara):
    refused = meigara("restore", archive.with_name("typo.zip"))
    assert (refused.code, str(archive) in refused.err) == (2, True)


def test_a_restore_waits_for_no_run(workspace, archive, store):
    with pytest.raises(LockedError):
        restore_archive(workspace, archive)


def test_a_move_that_fails_is_undone(workspace, archive, monkeypatch):
    rename, before = Path.rename, tree(workspace.data_dir)

    def in_use(path, target):
        if path.match(".restoring/parquet"):
            raise PermissionError("in use")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", in_use)
    with pytest.raises(StoreError, match="as it was"):
        restore_archive(workspace, archive)
    assert before.items() <= tree(workspace.data_dir).items()


def test_after_a_kill_between_the_moves_nothing_runs_until_it_is_restored(workspace, archive):
    with writing(workspace, "test") as store:
        spend(store, 1.5)
    aside = workspace.data_dir / "set-aside" / "20260213T090000Z-1"
    aside.mkdir(parents=True)
    (workspace.data_dir / ".restoring").mkdir()
    (workspace.data_dir / "meigara.sqlite3").rename(aside / "meigara.sqlite3")
    with pytest.raises(StoreError, match="interrupted"), writing(workspace, "test"):
        pass
    assert restore_archive(workspace, archive).carried == 1.5
    assert prices(workspace).height == 15


@pytest.fixture
def next_format(tmp_path, monkeypatch):
    def upgrade():
        (tmp_path / "next").mkdir()
        (tmp_path / "next" / "new.sql").write_text("CREATE TABLE brand_new (x TEXT);", "utf-8")
        version = schema.FORMAT_VERSION + 1
        monkeypatch.setitem(schema._MIGRATIONS, version, tmp_path / "next")
        for module in ("schema", "store", "backups.archive"):
            monkeypatch.setattr(f"meigara.storage.{module}.FORMAT_VERSION", version)

    return upgrade


def test_a_migration_backs_up_first_and_a_restore_migrates(workspace, archive, next_format):
    next_format()
    with writing(workspace, "test"):
        (before_upgrade,) = archives(workspace) - {archive}
    assert before_upgrade.name.endswith("-upgrade.zip")
    assert b"brand_new" not in ZipFile(before_upgrade).read("meigara.sqlite3")
    restore_archive(workspace, before_upgrade)
    with reading(workspace) as store:
        assert store.database.rows("SELECT * FROM brand_new") == []


def test_without_a_backup_there_is_no_migration(workspace, archive, next_format):
    blocked, version = {"backup": {"folder": archive}}, schema.FORMAT_VERSION
    next_format()
    with pytest.raises(StoreError), writing(Workspace.load(workspace.home, blocked), "test"):
        pass
    with closing(sqlite3.connect(workspace.data_dir / "meigara.sqlite3")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (version,)
