"""Cutting a filing into parts that each fit one request."""

from collections.abc import Sequence
from itertools import groupby

from meigara.filings.documents import Passage

# A passage's name and the JSON around it.
_OVERHEAD_BYTES = 48


def split(passages: Sequence[Passage], most_bytes: int) -> list[list[Passage]]:
    """Every passage once and in order, as many whole sections to a part as fit.

    A section that is too long by itself is cut between passages, into pieces of like size.
    """
    parts: list[list[Passage]] = []
    for _, section in groupby(passages, lambda each: each.section):
        for piece in _pieces(list(section), most_bytes):
            if parts and size_of(parts[-1]) + size_of(piece) <= most_bytes:
                parts[-1] += piece
            else:
                parts.append(piece)
    return parts


def size_of(passages: Sequence[Passage]) -> int:
    """About how many bytes some passages take in a request."""
    return sum(len(each.text.encode()) + each.text.count("\n") for each in passages) + (
        _OVERHEAD_BYTES * len(passages)
    )


def _pieces(section: list[Passage], most_bytes: int) -> list[list[Passage]]:
    whole = size_of(section)
    even = whole / -(-whole // most_bytes)
    pieces: list[list[Passage]] = [[]]
    filled = 0
    for passage in section:
        size = size_of([passage])
        if filled and (filled >= even or filled + size > most_bytes):
            pieces.append([])
            filled = 0
        pieces[-1].append(passage)
        filled += size
    return pieces
