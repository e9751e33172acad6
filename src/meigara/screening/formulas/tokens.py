"""A formula's text as tokens, however a person typed it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from meigara.screening.formulas.errors import FormulaError

MAX_LENGTH = 2000

_SAME_SIGNS = str.maketrans("−–×÷“”„‘’「」\r\n\t", '--*/"""\'\'""   ')
# fmt: off
_SIGNS = {
    "<=": "<=", "=<": "<=", "≤": "<=", "≦": "<=", ">=": ">=", "=>": ">=", "≥": ">=", "≧": ">=",
    "==": "=", "!=": "!=", "<>": "!=", "≠": "!=", "&&": "and", "||": "or", "&": "and", "|": "or",
    "!": "not", "、": ",", "[": "(", "]": ")", "かつ": "and", "または": "or",
} | {sign: sign for sign in "<>=+-*/(),"}
_SCALES = {
    "%": "0.01", "k": "1e3", "m": "1e6", "mn": "1e6", "b": "1e9", "bn": "1e9", "t": "1e12",
    "tn": "1e12", "千": "1e3", "万": "1e4", "百万": "1e6", "千万": "1e7",
    "億": "1e8", "百億": "1e10", "千億": "1e11", "兆": "1e12",
}
# fmt: on
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9][0-9_]*(?:\.[0-9]*)?|\.[0-9]+"
_PART = rf"((?:{_DIGITS})(?:e[-+]?[0-9]{{1,2}})?)(?: ?(%|[百千]?[万億]|千|兆)|([mbt]n|[kmbt]))?"
# Only a Japanese unit is followed by a further part, as in 1兆2000億.
_NUMBER = rf"[¥$]?{_PART}(?:(?<=[千万億兆]){_PART})*(?:円|倍|x)?(?![0-9a-z_.])"
KEYWORDS = ("and", "or", "not", "in", "true", "false")


@dataclass(frozen=True, slots=True)
class Token:
    """`text` stands from `start` to `end`. A sign or keyword is in its usual spelling."""

    kind: Literal["number", "text", "word", "sign", "end"]
    text: str
    start: int
    end: int


def cleaned(text: str) -> str:
    """The text in half width and on one line. Every position in a message counts in this."""
    if len(text) > MAX_LENGTH:
        raise FormulaError("too_long", text, MAX_LENGTH, limit=MAX_LENGTH)
    return unicodedata.normalize("NFKC", text).translate(_SAME_SIGNS).strip()


def tokens(text: str, labels: Iterable[str]) -> list[Token]:
    """The tokens of a cleaned text. `labels` are the lower-case names that are not one word."""
    present = [label for label in labels if label in text.lower()]  # all would compile slowly
    whole = "|".join(map(re.escape, sorted(present, key=len, reverse=True))) or "(?!)"
    signs = "|".join(map(re.escape, sorted(_SIGNS, key=len, reverse=True)))
    pattern = re.compile(
        rf"""(?P<label>(?:{whole})(?![0-9a-z_]))|(?P<number>{_NUMBER})|(?P<sign>{signs})"""
        rf"""|(?P<text>"[^"]*"|'[^']*')|(?P<word>(?:(?!かつ|または)\w)+)|(?P<other>\S)""",
        re.IGNORECASE,
    )
    found = [_token(text, match) for match in pattern.finditer(text)]
    return [*found, Token("end", "", len(text), len(text))]


def _token(text: str, match: re.Match[str]) -> Token:
    written, span = match[0], match.span()
    if match["other"]:
        kind = "open_quote" if written in "\"'" else "unexpected"
        raise FormulaError(kind, text, match.start(), found=written)
    if match["sign"] or written.lower() in KEYWORDS:
        return Token("sign", _SIGNS.get(written, written.lower()), *span)
    if match["text"]:
        return Token("text", written[1:-1], *span)
    return Token("number" if match["number"] else "word", written, *span)


def number(written: str) -> float:
    """The value of a number token. `8%` is exactly the `0.08` that a person would write."""
    parts = re.findall(_PART, written.lower())
    return float(
        sum(
            Decimal(re.sub("[,_]", "", digits)) * Decimal(_SCALES.get(unit or letter, "1"))
            for digits, unit, letter in parts
        )
    )
