"""Work that nearly every test would pay for, and that none is about.

None of this reaches a command that a test starts as a process of its own.
"""

import gc
import hashlib
import os
import pickle
import re
import secrets
import sqlite3
import sys
from contextlib import closing, suppress
from dataclasses import fields

import polars as pl
import pytest

from meigara import workspace
from meigara.market.exchange import Market
from meigara.market.history import MarketHistory
from meigara.rotation.results.news import forecast_changes
from meigara.rotation.results.one_offs import core_profits
from meigara.screening.checks.figures import judge
from meigara.screening.features import features
from meigara.screening.flows import flows_to_every_end
from meigara.screening.forecasts import standing_forecasts
from meigara.settings import SECRETS_FILE, SETTINGS_FILE, load_settings
from meigara.storage import schema, store
from meigara.storage.database import Database

_PURE = judge, features, standing_forecasts, flows_to_every_end, forecast_changes, core_profits
_connect = sqlite3.connect
_loaded = {}


def pytest_collection_finish():
    # Otherwise every full collection walks all that the libraries and the tests have defined.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="session")
def _shortcuts(tmp_path_factory):
    with (
        closing(Database(tmp_path_factory.mktemp("empty") / "store", writable=True)) as empty,
        pytest.MonkeyPatch.context() as patch,
    ):
        schema.migrate(empty)
        patch.setattr(store, "migrate", _starting_from(empty))
        patch.setattr(workspace, "load_settings", _remembered_settings)
        modules = [module for name, module in sys.modules.items() if name.startswith("meigara.")]
        for calculate in _PURE:
            remembered = _remembered(calculate)
            for module in modules:
                if vars(module).get(calculate.__name__) is calculate:
                    patch.setattr(module, calculate.__name__, remembered)
        # No test cuts the power, so none need wait for the disk.
        patch.setattr(os, "fsync", lambda descriptor: None)
        patch.setattr(sqlite3, "connect", _unsynced)
        yield


def _starting_from(empty):
    """A new store is a copy of one that the migrations have made, under a name of its own."""

    def migrate(database, own_settings):
        if not database.value("SELECT count(*) FROM sqlite_master"):
            empty.connection.backup(database.connection)
            database.execute("UPDATE store_identity SET id = :id", id=secrets.token_hex(8))
        schema.migrate(database, own_settings)

    return migrate


def _remembered_settings(home, overrides):
    """The same files, variables and overrides give the same settings."""
    files = {
        path.name: path.is_file() and path.read_bytes()
        for name in (SETTINGS_FILE, SECRETS_FILE)
        for path in (home / name, home / f"{name}.txt")
        if path.exists()
    }
    key = repr([files, overrides, os.environ | {"PYTEST_CURRENT_TEST": ""}])
    if key not in _loaded:
        _loaded[key] = load_settings(home, overrides)
    return _loaded[key]


def _remembered(calculate):
    """A pure calculation, done once for equal arguments: most nights here are on a few markets.

    Its own tests, in `unit/screening/` and `unit/rotation/`, always calculate.
    """
    results = {}

    def remembered(*arguments, **options):
        if re.search("unit/(screening|rotation)/", os.environ.get("PYTEST_CURRENT_TEST", "")):
            return calculate(*arguments, **options)
        content = [*map(_content, arguments), *map(_content, options.values()), *options]
        key = hashlib.sha256(pickle.dumps(content)).digest()
        if key not in results:
            results[key] = calculate(*arguments, **options)
        return results[key].clone()

    return remembered


def _content(value):
    if isinstance(value, MarketHistory):
        return [_content(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, pl.DataFrame):
        return repr(value.schema), value.hash_rows().to_numpy().tobytes()
    return repr((value.id, value.settings)) if isinstance(value, Market) else value


def _unsynced(target, *args, **kwargs):
    connection = _connect(target, *args, **kwargs)
    if str(target).endswith("?mode=rwc"):
        with suppress(sqlite3.Error):  # a damaged file is for the code under test to find
            connection.execute("PRAGMA synchronous = OFF")
    return connection
