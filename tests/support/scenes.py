"""Workspaces that take seconds to make, and are therefore made once for a whole run of tests."""

import os
import pickle
import shutil
from functools import cache

from filelock import FileLock

from meigara.workspace import Workspace


def built_once(build):
    """Cache `build(home)`, where `home` lies directly in pytest's base temporary folder.

    Of several workers the first builds it. Each other gets a copy in its own `home`, and the same
    result, but that `home` and a `Workspace` in it are those of the copy.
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
            if isinstance(value, Workspace):
                return "workspace", dict(value.overrides)
            return ("home", None) if value is home else None

    with path.open("wb") as file:
        Relative(file).dump(result)


def _load(path, home):
    class Moved(pickle.Unpickler):
        def persistent_load(self, named):
            kind, overrides = named
            return Workspace.load(home, overrides) if kind == "workspace" else home

    with path.open("rb") as file:
        return Moved(file).load()
