"""From tokens to a tree. From the loosest binding to the tightest, the operators are:

    or;  and;  not;  < <= > >= = != in, not in;  + -;  * /;  a leading sign

`a < b < c` means `a < b and b < c`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.tokens import Token, tokens

MAX_DEPTH = 30
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")


@dataclass(frozen=True, slots=True)
class Node:
    """A part of a formula, written from `start` to `end`.

    `kind` is an operator, `call`, `negative`, `brackets`, or for a leaf `number`, `text`, `word`,
    `true` or `false`. `text` is a leaf's own, or the name of the function called.
    """

    kind: str
    start: int
    end: int
    parts: tuple["Node", ...] = ()
    text: str = ""


def tree(text: str, labels: Iterable[str] = ()) -> Node:
    """The tree of a cleaned text."""
    parser = _Parser(text, tokens(text, labels))
    whole = parser.either()
    if parser.next.kind != "end":
        raise parser.unexpected()
    return whole


def _joined(kind: str, *parts: Node) -> Node:
    return Node(kind, parts[0].start, parts[-1].end, parts)


class _Parser:
    """Recursive descent, with a method for each level of binding."""

    def __init__(self, text: str, found: list[Token]) -> None:
        self._text, self._waiting, self._depth = text, found[::-1], 0

    @property
    def next(self) -> Token:
        return self._waiting[-1]

    def unexpected(self) -> FormulaError:
        token = self.next
        kind = "unfinished" if token.kind == "end" else "unexpected"
        return FormulaError(kind, self._text, token.start, found=token.text)

    def either(self) -> Node:
        return self._series("or", lambda: self._series("and", self._negation))

    def _series(self, word: str, part: Callable[[], Node]) -> Node:
        parts = [part()]
        while self._take(word):
            parts.append(part())
        return _joined(word, *parts) if parts[1:] else parts[0]

    def _negation(self) -> Node:
        if word := self._take("not"):
            part = self._deeper(self._negation)
            return Node("not", word.start, part.end, (part,))
        return self._comparison()

    def _comparison(self) -> Node:
        sides, signs = [self._sum()], []
        if word := self._take("in", "not"):
            if word.text == "not":
                self._require("in")
            items, end = self._list()
            among = Node("in", sides[0].start, end, (sides[0], *items))
            return _joined("not", among) if word.text == "not" else among
        while sign := self._take(*COMPARISONS):
            signs.append(sign.text)
            sides.append(self._sum())
        links = [_joined(sign, *pair) for sign, pair in zip(signs, pairwise(sides), strict=True)]
        return _joined("and", *links) if links[1:] else (links or sides)[0]

    def _sum(self) -> Node:
        return self._from_the_left("+-", lambda: self._from_the_left("*/", self._signed))

    def _from_the_left(self, signs: str, part: Callable[[], Node]) -> Node:
        whole = part()
        while sign := self._take(*signs):
            whole = _joined(sign.text, whole, part())
        return whole

    def _signed(self) -> Node:
        if sign := self._take("-", "+"):
            part = self._deeper(self._signed)
            return Node(
                "negative" if sign.text == "-" else "brackets", sign.start, part.end, (part,)
            )
        return self._atom()

    def _atom(self) -> Node:
        if opening := self._take("("):
            inner = self._deeper(self.either)
            return Node("brackets", opening.start, self._require(")").end, (inner,))
        if truth := self._take("true", "false"):
            return Node(truth.text, truth.start, truth.end)
        if self.next.kind in ("sign", "end"):
            raise self.unexpected()
        token = self._waiting.pop()
        if token.kind == "word" and (self.next.kind, self.next.text) == ("sign", "("):
            arguments, end = self._list()
            return Node("call", token.start, end, arguments, token.text.lower())
        return Node(token.kind, token.start, token.end, text=token.text)

    def _list(self) -> tuple[tuple[Node, ...], int]:
        """Items in brackets, and where those end. Among them, `100,200` could be one or two."""
        self._require("(")
        items = [self._deeper(self.either)]
        while self._take(","):
            items.append(self._deeper(self.either))
        for item in items:
            if item.kind == "number" and "," in item.text:
                raise FormulaError("comma", self._text, item.start, found=item.text)
        return tuple(items), self._require(")").end

    def _deeper(self, part: Callable[[], Node]) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise FormulaError("too_deep", self._text, self.next.start, limit=MAX_DEPTH)
        found = part()
        self._depth -= 1
        return found

    def _take(self, *signs: str) -> Token | None:
        return self._waiting.pop() if self.next.kind == "sign" and self.next.text in signs else None

    def _require(self, sign: str) -> Token:
        if token := self._take(sign):
            return token
        raise FormulaError("expected", self._text, self.next.start, sign=sign)
