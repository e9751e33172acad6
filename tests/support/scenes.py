"""Workspaces that take seconds to make, and are therefore made once for a whole run of tests."""

import os
import pickle
import shutil
from functools import cache
from pathlib import Path

from filelock import FileLock


def built_once(build):
    """Cache `build(home)`, where `home` lies directly in pytest's base temporary folder.

    Of several workers the first builds it. Each other gets a copy in its own `home`, and the same
    result with its paths pointing there.
    """

    @cache
    def built(home):
        if "PYTEST_XDIST_WORKER" not in os.environ:
            return build(home)
        kept = home.parents[1] / f"scene-{home.name}"
        with FileLock(kept.with_suffix(".lock")):
            if kept.with_suffix(".pickle").exists():
                shutil.copytree(kept, home)
                return _load(kept.with_suffix(".pickle"), home)
            result = build(home)
            shutil.copytree(home, kept)
            _dump(result, kept.with_suffix(".pickle"), home)
            return result

    return built


def _dump(result, path, home):
    class Relative(pickle.Pickler):
        def persistent_id(self, value):
            is_inside = isinstance(value, Path) and value.is_relative_to(home)
            return str(value.relative_to(home)) if is_inside else None

    with path.open("wb") as file:
        Relative(file).dump(result)


def _load(path, home):
    class Moved(pickle.Unpickler):
        def persistent_load(self, relative):
            return home / relative

    with path.open("rb") as file:
        return Moved(file).load()
