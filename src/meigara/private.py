"""Files and folders that their owner alone may read. Windows has no such modes, and is left be."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

FILE_MODE, FOLDER_MODE = 0o600, 0o700
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def create(path: Path) -> IO[bytes]:
    """Open a file to write it anew, making its folder if need be."""
    make_folder(path.parent)
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, FILE_MODE))


def write(path: Path, content: bytes) -> None:
    """Write a file, and wait until it is on the disk."""
    with create(path) as file:
        _write_to_disk(file, content)


def replace(path: Path, content: bytes) -> None:
    """Put a whole file in place, or none."""
    from fsspec.utils import atomic_write  # its file is made for the owner alone

    make_folder(path.parent)
    with atomic_write(str(path)) as file:
        _write_to_disk(file, content)


def _write_to_disk(file: IO[bytes], content: bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


def make_folder(path: Path) -> None:
    """Make a folder and those above it. One that exists stays as it is."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(FOLDER_MODE, exist_ok=True)


def is_exposed(path: Path) -> bool:
    """Whether the path's mode gives other users any right."""
    return os.name == "posix" and path.exists() and bool(path.stat().st_mode & _OTHERS)


def restrict(paths: Iterable[Path]) -> None:
    """Take other users' rights away. A folder that had given any is gone through, but for links.

    What cannot be changed, as on a FAT disk, is passed over. `doctor` tells of it.
    """
    for path in paths:
        with suppress(OSError):
            if is_exposed(path):
                if path.is_dir():
                    restrict(inner for inner in path.iterdir() if not inner.is_symlink())
                path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)
