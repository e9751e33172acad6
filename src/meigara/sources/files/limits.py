"""How much one import may hold. It is read whole, so the limits shrink with the memory."""

import os
import sys
from pathlib import Path

import psutil

from meigara.errors import InputError

MEGABYTE = 2**20
MAX_BYTES = 1024 * MEGABYTE
MAX_JSON_BYTES = 200 * MEGABYTE
MAX_ROWS = 25_000_000
MAX_CELLS = 275_000_000
MAX_TEXT_CELLS = 150_000_000
MAX_WORKBOOK_CELLS = 30_000_000

_GIGABYTE = 10**9
_ENOUGH_FOR_ALL = 10 * _GIGABYTE
_ENOUGH_FOR_JSON = 2 * _GIGABYTE


def memory() -> int:
    """The bytes that this process may use: the machine's, or fewer under `ulimit -d` or `-v`."""
    sizes = [psutil.virtual_memory().total]
    if sys.platform != "win32":
        import resource

        sizes += [
            resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)
        ]
    return min(size for size in sizes if size > 0)


def reserve_only_what_is_used() -> None:
    """A `ulimit` counts what the allocators keep in reserve. Call this before polars is loaded."""
    if memory() < psutil.virtual_memory().total:
        os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false")
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def here(limit: int, enough: int = _ENOUGH_FOR_ALL) -> int:
    """A limit in full where there is `enough` memory, and in proportion where there is less."""
    return limit * min(memory(), enough) // enough


def most_json_bytes() -> int:
    """JSON has a limit of its own, which needs less memory than the others."""
    return here(MAX_JSON_BYTES, _ENOUGH_FOR_JSON)


def check_size(path: Path, size: int, limit: int) -> None:
    """Refuse a file whose size, packed or unpacked, is over the limit."""
    if size > limit:
        raise InputError(
            f"{path} holds more than the limit of {limit // MEGABYTE:,} MB. Split it into parts."
        )


def check_extent(where: object, rows: int, cells: int, texts: int = 0) -> None:
    """Refuse a file, or a whole import, that has too many rows, cells, or cells of text."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (texts, MAX_TEXT_CELLS, "cells of text"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > (most := here(limit)):
            why = f" for {memory() / _GIGABYTE:.1f} GB of memory" if most < limit else ""
            raise InputError(
                f"{where} has more than the limit of {most:,} {unit}{why}. Import it in parts."
            )
