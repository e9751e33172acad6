"""Changing `meigara.toml` on the user's behalf."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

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
        edits = _edits(text.replace("\r\n", "\n"), table, values)
        if (after := next((each for each in edits if _reads_as(each, expected)), None)) is None:
            raise InputError(
                f"[{'.'.join(table)}] could not be changed without disturbing the rest of {path}. "
                "Change it by hand."
            )
        private.replace(path, after.replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
    return before


def _edits(text: str, table: Sequence[str], values: Mapping[str, Any]) -> Iterator[str]:
    """The table changed in its place, and else added last: dotted keys leave it no other room."""
    document = tomlkit.parse(text)
    inner: Any = document
    missing = list(table)
    while missing and missing[0] in inner:
        inner = inner[missing.pop(0)]
    _set(inner, _nested(missing, values) if missing else values)
    yield document.as_string()
    yield f"{text}\n{tomlkit.dumps(_nested(table, values))}"


def _nested(table: Sequence[str], values: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in values.items() if value is not None}
    return reduce(lambda held, name: {name: held}, reversed(table), given)


def _reads_as(text: str, expected: Mapping[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == expected
    except tomllib.TOMLDecodeError:
        return False


def _set(table: Any, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
