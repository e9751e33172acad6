"""What a section says that it did not say before, and what it no longer says.

1. Sentences are compared without their figures, dates, numbering, case or punctuation, and
   wherever they stand in the section. So a rolled-over year or a moved paragraph is no change.
2. A sentence without its equal is set beside the two on the other side that are most like it,
   by pairs of English words or runs of three Japanese characters. Two, since sentences are split
   and merged.
3. It is *new* if they hold less than half of it. It is *reworded* if what they lack comes to
   about eight words, or if it has gained or lost a negation and little else.
4. A passage is *added* or *removed* if most of it is new, and else *reworded*.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from meigara.filings.documents import Passage, Section
from meigara.filings.reading.flattened import WITHHELD
from meigara.filings.reading.paragraphs import CELL_SEPARATOR, is_heading, sentences

# In the order in which they are shown. The other sections are mostly tables.
COMPARED: tuple[Section, ...]
COMPARED = ("going_concern", "risks", "business", "policy", "customers", "dividends", "mdna")
_LEAST_SHARED = 0.5
_MOSTLY = 0.7
_MATERIAL_WORDS = 8
_LEAST_WORDS = 4
_CHARACTERS_A_WORD = 2.5
# A run that so many sentences have says nothing about which of them is meant.
_MOST_SENTENCES_A_RUN = 200
_ROLLING = re.compile(
    r"\d+(?:[,.]\d+)*|\b(?:january|february|march|april|may(?= \d)|june|july|august|september"
    r"|october|november|december|first|second|third|fourth|[mb]illion)\b|令和|平成|[百千万億兆]+円"
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|ません|ない")
_NOTHING_NEW = re.compile(
    r"該当事項|(?:変更|発生|リスク|事項)(?:等|など)?(?:は|も|して)(?:あり|おり|ござい)ません|将来に関する事項"
    r"|no material changes",
    re.IGNORECASE,
)
_WORD = re.compile(r"[a-z]+|[^\W\da-z_]")

ChangeKind = Literal["added", "removed", "reworded"]


@dataclass(frozen=True)
class Change:
    """A passage of the newer filing, or of the older one if it was removed.

    `new` and `old` are the sentences that differ. `size` is about how many words do.
    """

    kind: ChangeKind
    passage: Passage
    new: tuple[str, ...]
    old: tuple[str, ...]
    size: int


@dataclass(frozen=True, eq=False)
class _Sentence:
    passage: Passage
    text: str

    @cached_property
    def words(self) -> tuple[str, ...]:
        """English words, and Japanese characters."""
        plain = _ROLLING.sub(" ", unicodedata.normalize("NFKC", self.text).casefold())
        return tuple(_WORD.findall(plain))

    @cached_property
    def is_english(self) -> bool:
        return sum(map(str.isascii, self.words)) * 2 > len(self.words)

    @cached_property
    def runs(self) -> frozenset[tuple[str, ...]]:
        length = 2 if self.is_english else 3
        return frozenset(zip(*(self.words[start:] for start in range(length)), strict=False))

    @property
    def size(self) -> float:
        return len(self.words) / (1 if self.is_english else _CHARACTERS_A_WORD)


@dataclass(frozen=True)
class _Difference:
    sentence: _Sentence
    nearest: _Sentence | None  # None for a new sentence
    size: float


def compare(before: Sequence[Passage], after: Sequence[Passage]) -> list[Change]:
    """The changes of one section: added, removed, then reworded, each the largest first."""
    old, new = list(_sentences(before)), list(_sentences(after))
    gained, lost = _differences(new, old), _differences(old, new)
    changes, told = [], set[_Sentence | None]()
    for passage, found in gained.items():
        nearest = [each.nearest for each in found if each.nearest]
        told.update(nearest, (each.sentence for each in found))
        kind: ChangeKind = "added" if _is_mostly_new(passage, found, new) else "reworded"
        earlier = tuple(dict.fromkeys(each.text for each in nearest))
        changes.append(Change(kind, passage, _texts(found), earlier, _size(found)))
    for passage, found in lost.items():
        if untold := [each for each in found if told.isdisjoint((each.sentence, each.nearest))]:
            kind = "removed" if _is_mostly_new(passage, found, old) else "reworded"
            later = tuple(dict.fromkeys(each.nearest.text for each in untold if each.nearest))
            changes.append(Change(kind, passage, later, _texts(untold), _size(untold)))
    return sorted(changes, key=lambda change: (change.kind, -change.size))


def _sentences(passages: Sequence[Passage]) -> Iterator[_Sentence]:
    for passage in passages:
        for line in passage.text.splitlines():
            for cell in line.split(CELL_SEPARATOR):
                for text in sentences(cell):
                    yield _Sentence(passage, text)


def _is_prose(sentence: _Sentence) -> bool:
    text = sentence.text
    is_table = text.count(WITHHELD) > 1
    is_empty = sentence.size < _LEAST_WORDS or _NOTHING_NEW.search(text)
    return not (is_table or is_empty or is_heading(text))


def _differences(own: list[_Sentence], others: list[_Sentence]) -> dict[Passage, list[_Difference]]:
    """Those of one side's sentences that the other side lacks, by passage."""
    verbatim = {other.text for other in others}
    unequal = [each for each in own if each.text not in verbatim and _is_prose(each)]
    wanted = frozenset[tuple[str, ...]]().union(*(each.runs for each in unequal))
    holders: dict[tuple[str, ...], list[_Sentence]] = defaultdict(list)
    for other in others if unequal else ():
        for run in other.runs & wanted:
            if len(holders[run]) < _MOST_SENTENCES_A_RUN:
                holders[run].append(other)
    place = {other: number for number, other in enumerate(others)}
    found: dict[Passage, list[_Difference]] = defaultdict(list)
    for sentence in unequal:
        lacking, alike = sentence.runs, []
        for _ in range(2):
            shared = Counter(other for run in lacking for other in holders.get(run, ()))
            if shared:
                alike.append(min(shared, key=lambda x: (-shared[x], len(x.runs), place[x])))
                lacking -= alike[-1].runs
        if difference := _judged(sentence, alike, len(lacking) / len(sentence.runs)):
            found[sentence.passage].append(difference)
    return found


def _judged(sentence: _Sentence, alike: list[_Sentence], lacking: float) -> _Difference | None:
    held = len(sentence.runs & alike[0].runs) / len(sentence.runs) if alike else 0
    if lacking > 1 - _LEAST_SHARED:
        return _Difference(sentence, None, sentence.size)
    is_negated = (
        held >= _MOSTLY
        and abs(sentence.size - alike[0].size) < _LEAST_WORDS
        and len(_NEGATION.findall(sentence.text)) != len(_NEGATION.findall(alike[0].text))
    )
    if is_negated or lacking * sentence.size >= _MATERIAL_WORDS:
        nearest = alike[0] if held >= _LEAST_SHARED else None
        return _Difference(sentence, nearest, lacking * sentence.size)
    return None


def _is_mostly_new(passage: Passage, found: list[_Difference], side: list[_Sentence]) -> bool:
    whole = sum(each.size for each in side if each.passage is passage and _is_prose(each))
    return sum(each.sentence.size for each in found if not each.nearest) >= _MOSTLY * whole


def _texts(found: list[_Difference]) -> tuple[str, ...]:
    return tuple(each.sentence.text for each in found)


def _size(found: list[_Difference]) -> int:
    return round(sum(each.size for each in found))
