"""What the user wrote beside the store, in a backup: prompts, the rubric and the settings."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from meigara import private
from meigara.errors import InputError
from meigara.settings import RUBRIC_FILE, SETTINGS_FILE, Settings, read_toml

# A name with no way out of its folder on any system: no drive, no backslash, no leading dot.
SAFE_NAME = r"\w[\w.-]*"
_PROMPTS = "prompts"
PATH = re.compile(
    rf"{_PROMPTS}(/{SAFE_NAME})+\.md|{re.escape(RUBRIC_FILE)}|{re.escape(SETTINGS_FILE)}"
)
# They hold the addresses of messages and of services, and the contact that the SEC asks for.
SECRET_TABLES = ("notify", "sources")
_SETTINGS_HEADING = (
    "# Your settings at a backup, without comments.\n"
    "# [notify] and [sources] can hold secrets, so no backup has them.\n\n"
)


def collect(home: Path) -> dict[str, bytes]:
    """The content of each file to back up, by its path in the workspace."""
    import tomlkit

    found = {relative: (home / relative).read_bytes() for relative in _texts(home)}
    if settings := _public_settings(home):
        found[SETTINGS_FILE] = (_SETTINGS_HEADING + tomlkit.dumps(settings)).encode()
    return found


def put_back(unpacked: Path, home: Path) -> Iterator[Path]:
    """Add a backup's files to the workspace, and yield those that were new to it.

    None is overwritten: where the texts differ, the backup's is put beside the workspace's. The
    settings always are, since they say what is paid for and which programs run.
    """
    names = _texts(unpacked)
    if _public_settings(unpacked) not in ({}, _public_settings(home)):
        names.append(SETTINGS_FILE)
    for relative in names:
        text, target = (unpacked / relative).read_bytes(), home / relative
        if relative == SETTINGS_FILE or (target.exists() and target.read_bytes() != text):
            mark = hashlib.sha256(text).hexdigest()[:8]
            target = target.with_stem(f"{target.stem}-backup-{mark}")
        if not target.exists():
            private.replace(target, text)
            yield target


def _texts(home: Path) -> list[str]:
    paths = filter(Path.is_file, [*(home / _PROMPTS).rglob("*.md"), home / RUBRIC_FILE])
    return sorted(filter(PATH.fullmatch, (path.relative_to(home).as_posix() for path in paths)))


def _public_settings(home: Path) -> dict[str, Any]:
    public = Settings.model_fields.keys() - SECRET_TABLES
    with suppress(InputError):  # a slip in an edit during the night must not cost the backup
        tables = read_toml(home / SETTINGS_FILE)
        return {name: table for name, table in tables.items() if name.lower() in public}
    return {}
