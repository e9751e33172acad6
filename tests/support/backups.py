"""A small store with an archive, and ways to inspect and spoil them."""

import json
from pathlib import Path
from zipfile import ZipFile

from tests.support.markets import LAST, invent, store_market

from meigara.market.tables import PRICES
from meigara.sources.market_data import upsert
from meigara.storage.access import reading, writing
from meigara.storage.as_of import AsOf
from meigara.storage.backups import backup

SMALL = {"stocks": 3, "days": 5}


def nightly(workspace, store, only_if_missing=False):
    return backup.back_up(workspace, store, only_if_missing=only_if_missing)


def write_report(store, name, text):
    path = store.root / "reports" / "jp" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def change_prices(store, close):
    upsert(store, "jp", PRICES, invent(**SMALL).prices.with_columns(close=close))


def prices(workspace):
    with reading(workspace) as store:
        return AsOf(store, workspace.market("jp"), LAST).prices()


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def archives(workspace):
    return set((workspace.home / "backups").glob("*.zip"))


def copies(workspace):
    return sorted((workspace.home / "backups" / "parquet").iterdir())


def rewrite(archive, edit):
    """Let `edit` change the members and the manifest, leaving a well-formed zip file."""
    with ZipFile(archive) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["manifest.json"])
    edit(members, manifest)
    with ZipFile(archive, "w") as new:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, content)


def first_archive(workspace):
    with writing(workspace, "test") as store:
        store_market(store, **SMALL)
        write_report(store, "2026-01-30-r1.md", "一月")
        write_report(store, "2026-02-13-r1.md", "二月")
        return nightly(workspace, store)


def refusing(verb, pattern):
    """A method of `Path` that fails for some files, as on Windows while they are open."""
    method = getattr(Path, verb)

    def in_use(path, *arguments, **options):
        if path.match(pattern):
            raise PermissionError(13, "The file is in use")
        return method(path, *arguments, **options)

    return in_use
