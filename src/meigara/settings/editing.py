"""Changing `meigara.toml` on the user's behalf."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from meigara import private
from meigara.errors import InputError
from meigara.settings import SETTINGS_FILE, USER_TEXT_ENCODING, read_toml

# Not the workspace's lock, which a night holds for as long as it runs.
_LOCK_FILE = ".meigara.settings.lock"


def change_table(home: Path, table: Sequence[str], values: Mapping[str, Any]) -> dict[str, Any]:
    """Set keys of one table, and return what it held. A value of None removes its key.

    Comments, order and line endings stay. The file is replaced whole or not at all, and only
    once the new text is known to read back as the old settings with this one change.
    """
    path = (home / SETTINGS_FILE).resolve()
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / _LOCK_FILE):
        expected = read_toml(path)
        held = reduce(lambda outer, name: outer.setdefault(name, {}), table, expected)
        before = dict(held)
        _set(held, values)
        text = path.read_bytes().decode(USER_TEXT_ENCODING) if path.exists() else ""
        try:
            after = _edited(text.replace("\r\n", "\n"), table, values)
            is_right = tomllib.loads(after) == expected
        except (TOMLKitError, tomllib.TOMLDecodeError):
            is_right = False
        if not is_right:
            raise InputError(
                f"[{'.'.join(table)}] could not be changed without disturbing the rest of {path}. "
                "Change it by hand."
            )
        private.replace(path, after.replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
    return before


def _edited(text: str, table: Sequence[str], values: Mapping[str, Any]) -> str:
    document = tomlkit.parse(text)
    inner: Any = document
    missing = list(table)
    while missing and missing[0] in inner:
        inner = inner[missing.pop(0)]
    if missing:
        new = {key: value for key, value in values.items() if value is not None}
        values = reduce(lambda held, name: {name: held}, reversed(missing), new)
    _set(inner, values)
    return document.as_string()


def _set(table: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
