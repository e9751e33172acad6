import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from tests.support.backups import refusing
from tests.support.clocks import simulated_clock

from meigara import clock
from meigara.errors import InputError, StoreError
from meigara.market.tables import DailyTable
from meigara.storage.access import reading, writing
from meigara.storage.parquet import Partition
from meigara.storage.schema import FORMAT_VERSION
from meigara.storage.store import DATABASE_FILE

TABLE = DailyTable("marks", pl.Schema({"date": pl.Date, "code": pl.String, "mark": pl.Int64}))
SHELF = Partition("marks", "jp")
JAN_29, JAN_30, FEB_2 = date(2026, 1, 29), date(2026, 1, 30), date(2026, 2, 2)


def stage(store, day, *marks):
    rows = pl.DataFrame([(day, f"C{mark}", mark) for mark in marks], TABLE.schema, orient="row")
    store.daily.stage(TABLE, "jp", [day], rows)


def put(store, day, *marks):
    stage(store, day, *marks)
    store.daily.publish()


def marks(store):
    return store.daily.read(TABLE, "jp", date.min, date.max)["mark"].to_list()


def on_disk(store):
    return set(store.root.rglob("*.parquet"))


def test_a_day_is_replaced_whole_and_its_neighbours_stay(store):
    stage(store, JAN_29, 1, 2)
    stage(store, JAN_30, 3, 4)
    put(store, FEB_2, 5)
    put(store, JAN_29, 9)
    assert marks(store) == [9, 3, 4, 5]
    put(store, JAN_30)
    assert marks(store) == [9, 5]
    assert store.daily.latest_day(TABLE, "jp", JAN_30) == JAN_29


def test_staged_rows_hide_stored_ones_from_the_writer_alone(workspace, store):
    put(store, JAN_29, 1)
    put(store, JAN_30, 2)
    stage(store, JAN_29, 7)
    assert marks(store) == [7, 2]
    with reading(workspace) as reader:
        assert marks(reader) == [1, 2]


def test_nothing_shows_before_the_commit_and_a_reader_is_not_blocked(workspace, store):
    with store.database.transaction():
        put(store, JAN_29, 1)
        with reading(workspace) as reader:
            assert marks(reader) == []
    with reading(workspace) as reader:
        assert marks(reader) == [1]


def test_a_reader_keeps_its_commit_while_a_writer_replaces_and_sweeps(workspace, store):
    put(store, JAN_29, 1)
    with reading(workspace) as reader:
        assert marks(reader) == [1]
        put(store, JAN_29, 2)
        store.files.sweep()
        assert marks(reader) == [1]


def test_a_rollback_leaves_the_rows_and_the_sweep_takes_the_orphan(store):
    put(store, JAN_29, 1)
    before = on_disk(store)
    with pytest.raises(ZeroDivisionError), store.database.transaction():
        put(store, JAN_29, 2)
        raise ZeroDivisionError
    assert marks(store) == [1]
    assert on_disk(store) > before
    store.files.sweep()
    assert on_disk(store) == before


def test_a_replaced_file_goes_once_readers_have_had_time(store):
    put(store, JAN_29, 1)
    put(store, JAN_29, 2)
    with simulated_clock(clock.now() + timedelta(hours=1)):
        store.files.sweep()
    assert len(on_disk(store)) == 1
    assert marks(store) == [2]


def test_a_file_retired_by_a_clock_far_ahead_does_not_stay_for_that_long(store):
    put(store, JAN_29, 1)
    with simulated_clock(clock.now() + timedelta(days=365)):
        put(store, JAN_29, 2)
    store.files.sweep()
    assert (len(on_disk(store)), marks(store)) == (1, [2])


def test_files_that_cannot_be_deleted_wait_for_the_next_sweep(store, monkeypatch):
    put(store, JAN_29, 1)
    put(store, JAN_29, 2)
    with pytest.raises(ZeroDivisionError), store.database.transaction():
        put(store, JAN_30, 3)
        raise ZeroDivisionError
    with simulated_clock(clock.now() + timedelta(hours=1)):
        with monkeypatch.context() as patch:
            patch.setattr(Path, "unlink", refusing("unlink", "*.parquet"))
            store.files.sweep()
        assert len(on_disk(store)) == 3
        store.files.sweep()
    assert (len(on_disk(store)), marks(store)) == (1, [2])


def test_a_full_disk_is_no_reason_to_restore(store):
    store.database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="Free some disk space") as failure:
        store.database.execute("CREATE TABLE large AS SELECT zeroblob(1000000)")
    assert "restore" not in str(failure.value)


def test_writing_the_same_rows_writes_no_file(store):
    put(store, JAN_29, 1)
    before = on_disk(store)
    put(store, JAN_29, 1)
    assert on_disk(store) == before


def test_past_months_are_merged_into_one_file_each(store):
    for mark, day in enumerate((JAN_29, JAN_30, FEB_2, date(2026, 2, 3))):
        put(store, day, mark)
    store.files.compact()
    spans = [(file.first_date.day, file.last_date.day) for file in store.files.listed(SHELF)]
    assert spans == [(29, 30), (2, 2), (3, 3)]
    assert marks(store) == [0, 1, 2, 3]


def test_a_column_added_later_is_null_for_earlier_days(store):
    put(store, JAN_29, 1)
    wider = pl.DataFrame({"date": [JAN_30], "code": ["C2"], "mark": [2], "extra": [0.5]})
    store.daily.stage(TABLE, "jp", [JAN_30], wider)
    store.daily.publish()
    assert store.daily.read(TABLE, "jp", JAN_29, JAN_30)["extra"].to_list() == [None, 0.5]


def test_a_missing_file_is_named(store):
    put(store, JAN_29, 1)
    on_disk(store).pop().unlink()
    with pytest.raises(StoreError, match="is missing"):
        marks(store)


@pytest.mark.parametrize("opened", [reading, lambda workspace: writing(workspace, "test")])
def test_a_newer_store_is_refused_untouched(workspace, opened):
    with writing(workspace, "test"):
        path = workspace.data_dir / DATABASE_FILE
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(InputError, match="Upgrade Meigara"), opened(workspace):
        pass
    assert path.read_bytes() == before


def test_a_damaged_store_says_to_restore(workspace):
    workspace.data_dir.mkdir(parents=True)
    (workspace.data_dir / DATABASE_FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="meigara restore"), reading(workspace):
        pass
