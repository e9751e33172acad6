"""A formula with its meaning: every name found, and every type checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

from meigara.screening.formulas import names
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.syntax import COMPARISONS, Node, tree
from meigara.screening.formulas.tokens import cleaned, number

MAX_DAYS_BACK = 1250
# Counted with the user's metrics written out, since each may use another many times.
MAX_TERMS = 600
MAX_NESTING = 100

Type = Literal["number", "truth", "text", "date"]
_TYPES: dict[str, Type] = {"text": "text", "date": "date", "flag": "truth"}


@dataclass(frozen=True, slots=True)
class Term:
    """An operator or function with its `parts`, or a `column` or `constant` with its `value`.

    `ago` is no term: it is the `days_back` of each column and rank within it. A rank's own part
    counts its days from the day on which it is ranked.
    """

    kind: str
    type: Type
    parts: tuple["Term", ...] = ()
    value: float | str | date | None = None
    days_back: int = 0

    def __str__(self) -> str:
        """One spelling for all the ways of writing it. It is stored, so it must not change."""
        within = ", ".join(map(str, self.parts))
        value = (
            str(self.value) if self.kind == "column" or self.type == "date" else repr(self.value)
        )
        text = f"{self.kind}({within})" if self.parts else value
        return f"ago({text}, {self.days_back})" if self.days_back else text

    def walk(self, days_back: int = 0) -> Iterator[tuple["Term", int]]:
        """Itself and every term within it, each with how far back in all it is read."""
        yield self, days_back + self.days_back
        for part in self.parts:
            yield from part.walk(days_back + self.days_back)


@dataclass(frozen=True)
class Formula:
    """A checked formula. `conditions` are the parts that its outermost `and` joins, or itself.

    `figures` are the names, ranks and earlier values in it, as they are written.
    """

    text: str
    term: Term
    figures: tuple[str, ...] = ()
    parts: tuple["Formula", ...] = ()

    @property
    def conditions(self) -> tuple["Formula", ...]:
        return self.parts or (self,)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names that it reads, in order, with the user's metrics written out."""
        read = (str(term.value) for term, _ in self.term.walk() if term.kind == "column")
        return tuple(dict.fromkeys(read))

    @cached_property
    def days_back(self) -> frozenset[int]:
        """How many trading days before its own day lie the days that it reads."""
        return frozenset(days for _, days in self.term.walk())

    @cached_property
    def uses_price(self) -> bool:
        return any(map(names.uses_price, self.names))

    @cached_property
    def needs_night(self) -> bool:
        """Whether it reads what only a day with a stored night has."""
        return any(column.name in self.names for column in names.OF_A_NIGHT)


def parse(text: str, expect: Type | None = None, own: Mapping[str, str] | None = None) -> Formula:
    """Read and check a formula. `own` holds the formula of each of the user's metrics.

    Raises `FormulaError`, which points at the place.
    """
    reader = _Reader(cleaned(text), {name.lower(): each for name, each in (own or {}).items()})
    root = reader.tree()
    term = reader.typed(root, expect, _Place()) if expect else reader.term(root, _Place())

    def formula(node: Node, term: Term) -> Formula:
        figures = tuple(dict.fromkeys(reader.figures(node)))
        return Formula(reader.text[node.start : node.end], term, figures)

    # `0 < pbr < 1` is two conditions, written `0 < pbr` and `pbr < 1`.
    parts = tuple(map(formula, root.parts, term.parts)) if root.kind == term.kind == "and" else ()
    return replace(formula(root, term), text=reader.text, parts=parts)


@dataclass(frozen=True)
class _Place:
    """Where a node stands: under how much `ago` since the last rank, and in all; and how deep."""

    days_back: int = 0
    days_in_all: int = 0
    depth: int = 0


class _Reader:
    """Gives the nodes of one text their meaning."""

    def __init__(self, text: str, own: Mapping[str, str], outer: "_Reader | None" = None) -> None:
        self.text, self._own = text, own
        self._first: _Reader = outer._first if outer else self
        self._within: tuple[str, ...] = (*outer._within, text) if outer else (text,)
        self._terms = 0

    def tree(self) -> Node:
        known = (*names.spellings(), *self._own)
        return tree(self.text, [each for each in known if not each.isidentifier()])

    def figures(self, node: Node) -> Iterator[str]:
        """Each name, `ago` and rank under a node. An `ago` stands for all that is within it."""
        is_called = node.kind == "call" and node.text in ("ago", "rank", "sector_rank")
        if not (is_called and node.text == "ago"):
            for part in node.parts:
                yield from self.figures(part)
        if is_called or (node.kind == "word" and self._is_name(node.text)):
            yield self.text[node.start : node.end]

    def _is_name(self, word: str) -> bool:
        return word.lower() in names.spellings() or word.lower() in self._own

    def typed(self, node: Node, wanted: Type, place: _Place) -> Term:
        """A truth counts as 1 or 0 where a number is wanted."""
        if node.kind in ("number", "word") and wanted == "text" and not self._is_name(node.text):
            return Term("constant", "text", value=node.text)  # a code or sector without quotes
        if node.kind == "text" and wanted == "date":
            try:
                return Term("constant", "date", value=date.fromisoformat(node.text))
            except ValueError:
                raise self._error("wants_date", node) from None
        term = self.term(node, place)
        if (term.type, wanted) == ("truth", "number"):
            return Term("count", "number", (term,))
        if term.type != wanted:
            raise self._error(f"wants_{wanted}", node)
        return term

    def term(self, node: Node, place: _Place) -> Term:
        self._first._terms += 1
        if self._first._terms > MAX_TERMS or place.depth > MAX_NESTING:
            raise self._error("too_large", node, limit=MAX_TERMS, depth=MAX_NESTING)
        place = replace(place, depth=place.depth + 1)
        match node.kind:
            case "number":
                return Term("constant", "number", value=number(node.text))
            case "text":
                return Term("constant", "text", value=node.text)
            case "true" | "false":
                return Term("constant", "truth", value=node.kind == "true")
            case "word":
                return self._name(node, place)
            case "brackets":
                return self.term(node.parts[0], place)
            case "call":
                return self._call(node, place)
            case kind if kind in (*COMPARISONS, "in"):
                return self._comparison(node, place)
            case kind:
                both: Type = "truth" if kind in ("and", "or", "not") else "number"
                return Term(kind, both, tuple(self.typed(each, both, place) for each in node.parts))

    def _name(self, node: Node, place: _Place) -> Term:
        word = node.text.lower()
        if name := names.spellings().get(word):
            kind = _TYPES.get(names.NAMES[name].unit, "number")
            return Term("column", kind, value=name, days_back=place.days_back)
        if word not in self._own:
            meant = names.nearest(word, [*names.spellings(), *self._own])
            raise self._error("unknown_name", node, nearest=meant)
        if (text := cleaned(self._own[word])) in self._within:
            raise self._error("circular", node)
        inner = _Reader(text, self._own, self)
        return inner.term(inner.tree(), place)

    def _comparison(self, node: Node, place: _Place) -> Term:
        left = self.term(node.parts[0], place)
        if left.type == "truth":
            left = Term("count", "number", (left,))
        if left.type == "text" and node.kind not in ("=", "!=", "in"):
            raise self._error("wants_number", node.parts[0])
        others = (self.typed(each, left.type, place) for each in node.parts[1:])
        return Term(node.kind, "truth", (left, *others))

    def _call(self, node: Node, place: _Place) -> Term:
        match node.text, node.parts:
            case "ago", (part, count):
                days = number(count.text) if count.kind == "number" else -1.0
                if not days.is_integer() or not 0 <= days <= MAX_DAYS_BACK - place.days_in_all:
                    raise self._error("days", count, limit=MAX_DAYS_BACK)
                back, in_all = place.days_back + int(days), place.days_in_all + int(days)
                return self.term(part, _Place(back, in_all, place.depth))
            case "rank" | "sector_rank", (part,):
                ranked = self.typed(part, "number", replace(place, days_back=0))
                return Term(node.text, "number", (ranked,), days_back=place.days_back)
            case "known", (part,):
                return Term("known", "truth", (self.term(part, place),))
            case ("abs", (_,)) | ("min" | "max", (_, _, *_)):
                parts = tuple(self.typed(each, "number", place) for each in node.parts)
                return Term(node.text, "number", parts)
        if node.text in names.FUNCTIONS:
            raise self._error(f"arguments_{node.text}", node)
        meant = names.nearest(node.text, [*names.FUNCTIONS])
        raise self._error("unknown_function", node, found=node.text, nearest=meant)

    def _error(self, kind: str, node: Node, **figures: object) -> FormulaError:
        found = {"found": self.text[node.start : node.end]}
        return FormulaError(kind, self.text, node.start, **found | figures)
