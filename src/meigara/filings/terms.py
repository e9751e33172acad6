"""What the search index holds of a text, and what a query asks of it.

Japanese has no spaces, so its terms are all pairs of neighbouring characters. An English word of
five letters or more is found by its beginning, and a shorter one whole or in the plural.
"""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import polars as pl

from meigara.errors import InputError
from meigara.filings.reading.paragraphs import cleaned

MAX_QUERY = 200
_STEM = 5
_FIRST_KANA = 0x3041
_TO_FULL_WIDTH = 0xFEE0
_NARROW = {point + _TO_FULL_WIDTH: point for point in range(0x21, 0x7F)}
_WIDE_RUN = re.compile(r"[！-～]+")
_WORD = re.compile(r"[a-z0-9]+")
_EDGE = "[^0-9A-Za-z０-９Ａ-Ｚａ-ｚ]"


@dataclass(frozen=True)
class Query:
    """A passage must match all `patterns`. Only a filing with all `terms` can have one.

    The patterns mean the same to polars and to `re`.
    """

    patterns: tuple[str, ...]
    terms: frozenset[int]


def counted_terms(texts: Mapping[int, str]) -> pl.DataFrame:
    """`term, count, number`: how often each term is in the text of each numbered filing."""
    import numpy as np  # which a search does without, to start sooner

    terms, counts = [], []
    for folded in map(_folded, texts.values()):
        words = Counter[int]()
        for word, count in Counter(_WORD.findall(folded)).items():
            for term in _terms_of(word):
                words[term] += count
        points = np.frombuffer(folded.encode("utf-16-le", "replace"), np.uint16).astype(np.uint32)
        first, second = points[:-1], points[1:]
        is_japanese = np.minimum(first, second) >= _FIRST_KANA
        pairs, times = np.unique((first << 16 | second)[is_japanese], return_counts=True)
        terms.append(np.concatenate([pairs, np.fromiter(words, np.uint32)]))
        counts.append(np.concatenate([times, np.fromiter(words.values(), int)]))
    return pl.DataFrame(
        {
            "term": np.concatenate(terms),
            "count": np.concatenate(counts).clip(max=255).astype(np.uint8),
            "number": np.fromiter(texts, np.uint32).repeat(list(map(len, terms))),
        }
    )


def parse_query(text: str) -> Query:
    """Words that must all be in one passage. Double quotes hold a phrase together."""
    if len(text) > MAX_QUERY:
        raise InputError(f"The search is over {MAX_QUERY} characters long. Give a few words.")
    parts = re.findall(r'["“「]([^"”」]+)["”」]|([^\s"]+)', _folded(cleaned(text)))
    wanted = [part for quoted, word in parts if (part := quoted.strip() or word)]
    if not wanted:
        raise InputError("There is nothing to search for. Give a word or a few.")
    patterns, terms = [], set[int]()
    for part in wanted:
        part = re.sub(r"(?<=[a-z]{3}[a-rt-z])s$", "", part)
        words = _WORD.findall(part)
        terms |= {_word_term(word) if len(word) >= _STEM else _short_term(word) for word in words}
        pairs = pairwise(map(ord, part))
        terms |= {a << 16 | b for a, b in pairs if _FIRST_KANA <= min(a, b) <= max(a, b) <= 0xFFFF}
        start = f"(?:^|{_EDGE})" if _WORD.match(part) else ""
        is_short = words and part.endswith(words[-1]) and len(words[-1]) < _STEM
        end = f"(?:e?s)?(?:$|{_EDGE})" if is_short else ""
        patterns.append(f"(?i){start}{''.join(map(_either_width, part))}{end}")
    return Query(tuple(patterns), frozenset(terms))


def _folded(text: str) -> str:
    return _WIDE_RUN.sub(lambda found: found[0].translate(_NARROW), text).lower()


def _either_width(character: str) -> str:
    if character in " -":
        return r"[\s\-－‑]"
    if character in "'’":
        return "['’]"
    wide = chr(ord(character) + _TO_FULL_WIDTH) if character.isascii() else ""
    return f"[{character if character in '<>' else re.escape(character)}{wide}]"


@lru_cache(2**15)
def _terms_of(word: str) -> tuple[int, ...]:
    """A word of five or six letters has two, since it may be the plural of a short one."""
    by_beginning = (_word_term(word),) if len(word) >= _STEM else ()
    return (*by_beginning, _short_term(word)) if len(word) < _STEM + len("es") else by_beginning


def _word_term(word: str) -> int:
    """Below every pair of characters, so that the two never meet."""
    return zlib.crc32(word[:_STEM].encode()) % (_FIRST_KANA << 16)


def _short_term(word: str) -> int:
    return _word_term("." + word.rstrip("es"))
