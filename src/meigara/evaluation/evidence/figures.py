"""Finding the figures in a sentence, in English or Japanese, and matching them to a value."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, Self

from meigara.market.exchange import CURRENCIES

Kind = Literal["ratio", "amount", "plain", "derived"]

_SCALES = {
    **{"千億": 1e11, "百億": 1e10, "億": 1e8, "千万": 1e7, "万": 1e4, "": 1.0},
    **dict.fromkeys(("兆", "trillion", "tril", "trn", "tn", "t"), 1e12),
    **dict.fromkeys(("十億", "billion", "bil", "bln", "bn", "b"), 1e9),
    **dict.fromkeys(("百万", "million", "mil", "mln", "mn", "m"), 1e6),
    **dict.fromkeys(("千", "thousand", "k"), 1e3),
}
_SCALE = "|".join(word for word in _SCALES if word.isascii() and word)
_CURRENCIES = {
    **{word: code for code, currency in CURRENCIES.items() for word in currency.spellings},
    **dict.fromkeys(("€", "eur", "euros", "ユーロ"), "EUR"),
}
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(?:\.\d{1,12})?"
_KANJI = r"(?:[千百]?[億万]|十億|兆|千)"
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_FIGURE = re.compile(
    rf"""(?<![a-z0-9_.])(?P<sign>(?<!%)[-−▲△▼+])?
    (?:(?P<prefix>{_CURRENCY})\s?(?P<inner_sign>[-−▲△])?)?
    (?P<digits>(?:{_NUMBER}\s?{_KANJI})+(?:{_NUMBER}(?=円|株|ドル))?|{_NUMBER})
    (?:[\s-]?(?P<scale>{_SCALE})(?![a-z_]))?
    (?:\s?(?:(?P<derived>%?\s?(?:percentage\ )?(?:points?|pts?|pp|times|x)(?![a-z])|%?ポイント|倍)
            |(?P<percent>%|per\ ?cent|パーセント)|(?P<suffix>{_CURRENCY})))?""",
    re.VERBOSE | re.ASCII,
)
_RANGE = re.compile(rf"(?<![\d.]){_NUMBER}%?[-–~〜]{_NUMBER}%")
_PIECE = re.compile(rf"({_NUMBER})\s?({_KANJI})?")

# Words straight before and straight after a figure that give its sign or loosen it.
_HEDGE = r"(?:about|around|roughly|approximately|near(?:ly)?|close to|almost|some|~|約|およそ)"
_FALLS = r"fell|declined|dropped|decreased|down|shrank|contracted"
_CUES = {
    "negative": (
        rf"(?:\b(?:{_FALLS})(?: by)?|\bloss(?:es)? (?:of|was|were)|\b(?:decline|outflow) of"
        rf"|\bminus|\bnegative|マイナス|(?:赤字|損失)[はが]?) ?{_HEDGE}?",
        r"の?(?:減|赤字|損失|最終赤字|営業赤字|純損失|マイナス)|(?:decline|drop|fall|decrease|loss)\b",
    ),
    "positive": (
        rf"\b(?:grew|rose|increased|jumped|surged|up)(?: by)? ?{_HEDGE}?",
        r"の?(?:増|黒字)",
    ),
    "at_least": (
        r"\b(?:over|above|(?:more|higher|greater) than|at least|exceed(?:s|ed|ing)?|tops)|[>≥]",
        r"以上|を?超|を(?:大きく|やや)?上回",
    ),
    "at_most": (
        r"\b(?:under|below|(?:less|lower) than|at most|short of)|[<≤]",
        r"以下|未満|を(?:大きく|やや)?下回|に(?:届か|満た)",
    ),
    "rough": (_HEDGE, r"程度|前後|近く|弱|強|台"),
}
_SPEAKS_OF_A_FALL = re.compile(
    rf"{_FALLS}|loss|negative|declin|fall|drop|lower|outflow|deficit|減|赤字|損失|マイナス|流出"
)
# "It was 5%." states a value outright, and leaves no room for a word that makes it negative.
_OUTRIGHT = (re.compile(r"(?:\b(?:is|are|was|were)|[は:])$"), re.compile(r"[.。]?$"))
_ROUGH_TOLERANCE = 0.1
# "Over 1%" is true of almost anything, so in place of a source's figure a bound must be near it.
_BOUND_TOLERANCE = 0.25
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""\d{{4}}[-/]\d\d?(?:[-/]\d\d?)?(?![\d%])|(?<![\d,.$¥])(?:19|20)\d\d(?![\d%]|[,.]\d)
    |{_MONTH}\ \d\d?(?![\d%]|[,.]\d)|\d\d?\ {_MONTH}|(?:第|令和|平成|fy\ )\d+|\d\d?(?:月|日|[qh]\b)
    |\d+[ -]?(?:months?|[かヶカ]月)|\b(?:10-[kq]|8-k)""",
    re.VERBOSE | re.ASCII,
)
_SMALLEST_BARE_AMOUNT = 100_000


@dataclass(frozen=True)
class Figure:
    """A number as someone wrote it. `step` is the worth of its last significant digit.

    A `plain` one has no unit to say what it is, and a `derived` one is a multiple, a range or a
    difference in points. `signs` holds those that the wording allows, and `is_sign_sure` whether it
    leaves no doubt. `start` and `end` are its place in the text after NFKC. It `is_bare` with no
    word of scale and no percent sign, as in a table.
    """

    size: float
    step: float
    kind: Kind
    currency: str | None
    signs: frozenset[int]
    is_sign_sure: bool
    cues: frozenset[str]
    written: str
    start: int
    end: int
    is_bare: bool
    is_date: bool

    @property
    def in_doubt(self) -> Self:
        """The figure with either sign, unless its own is sure.

        No list holds every word for a fall, so a doubtful sign may not contradict anything.
        """
        return self if self.is_sign_sure else replace(self, signs=frozenset({1, -1}))

    def fits(self, value: float) -> bool:
        """Whether `value`, rounded or cut off at the figure's last digit, could be written so.

        "About" allows 10% either way, and "over" or "under" any value on that side.
        """
        if value and (1 if value > 0 else -1) not in self.signs:
            return False
        excess = round((abs(value) - self.size) / self.step, 6)
        return (
            -0.5 <= excess < 1
            or ("at_least" in self.cues and excess > 0)
            or ("at_most" in self.cues and excess < 0)
            or (
                "rough" in self.cues and abs(abs(value) - self.size) <= _ROUGH_TOLERANCE * self.size
            )
        )

    def agrees_with(self, other: "Figure") -> bool:
        """Whether this could be a rounding of another written figure."""
        return (
            self.kind == other.kind
            and len({self.currency, other.currency} - {None}) < 2
            and any(self.fits(sign * other.size) for sign in other.signs)
        )

    def restates(self, other: "Figure") -> bool:
        """Whether this says what a source's figure says, no more exactly and not much less."""
        if "plain" in (self.kind, other.kind) and "ratio" not in (self.kind, other.kind):
            other = replace(other, kind=self.kind)
        is_bound = bool(self.cues & {"at_least", "at_most"})
        is_near = abs(self.size - other.size) <= _BOUND_TOLERANCE * other.size
        return (is_near or not is_bound) and self.agrees_with(other)


def normalised(text: str) -> str:
    """The text in NFKC, but for circled numbers: ①100億円 must not become 1100億円."""
    return re.sub("[^①-⑳]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)


def quantities_in(sentence: str) -> list[Figure]:
    """A sentence's figures, less its dates."""
    return [figure for figure in figures_in(sentence) if not figure.is_date]


@lru_cache(maxsize=512)
def figures_in(sentence: str) -> tuple[Figure, ...]:
    """A sentence's figures, such as 1兆2,345億円, $4.5bn or ▲3.2%. Years are plain."""
    text = normalised(sentence).lower()
    dates = {place for date in _DATE.finditer(text) for place in range(*date.span())}
    falls = bool(_SPEAKS_OF_A_FALL.search(text))
    return tuple(_figure(match, dates, may_fall=falls) for match in _FIGURE.finditer(text))


def _figure(match: re.Match[str], dates: set[int], *, may_fall: bool) -> Figure:
    text, (start, end) = match.string, match.span()
    currency = _CURRENCIES.get(match["prefix"] or match["suffix"])
    # Without a currency, "9M" is more likely nine months than nine million.
    scale = match["scale"] if match["scale"] and (currency or len(match["scale"]) > 1) else ""
    pieces = _PIECE.findall(match["digits"])
    factor = _SCALES[scale] / (100 if match["percent"] else 1)
    size = factor * sum(float(digits.replace(",", "")) * _SCALES[unit] for digits, unit in pieces)
    digits, unit = pieces[-1]
    before, after = text[max(0, start - 60) : start].rstrip(), text[end : end + 60].lstrip()
    cues, mark = _cues(before, after), match["sign"] or match["inner_sign"]
    is_outright = _OUTRIGHT[0].search(before[-10:]) and _OUTRIGHT[1].match(after)
    kind = _kind(match, size, has_unit=bool(currency or scale or pieces[0][1]))
    return Figure(
        size=size,
        step=factor * _SCALES[unit] * _last_significant_place(digits, 1 if pieces[1:] else 2),
        kind=kind,
        currency=currency,
        signs=_signs(mark, cues, may_fall=may_fall),
        is_sign_sure=bool(mark or cues & {"negative", "positive"} or is_outright),
        cues=cues,
        written=match[0].strip(),
        start=start,
        end=end,
        is_bare=not (scale or pieces[0][1] or match["percent"] or match["derived"]),
        is_date=kind == "plain" and match.start("digits") in dates,
    )


def _kind(match: re.Match[str], size: float, *, has_unit: bool) -> Kind:
    spans = _RANGE.finditer(match.string, max(0, match.start() - 30), match.end() + 30)
    if match["derived"] or any(each.start() < match.end() <= each.end() for each in spans):
        return "derived"
    if match["percent"] or (0 < size < 1 and not has_unit):
        return "ratio"
    return "amount" if has_unit or size >= _SMALLEST_BARE_AMOUNT else "plain"


def _last_significant_place(digits: str, fewest: int) -> float:
    """Zeros at the end of a whole number may be rounding, but its `fewest` first digits are not.

    That is two, or one in the last piece of 10兆500億, whose first digits have come before.
    """
    whole, _, decimals = digits.replace(",", "").partition(".")
    if decimals:
        return 10.0 ** -len(decimals)
    return 10.0 ** max(0, len(whole) - max(fewest, len(whole.rstrip("0"))))


def _cues(before: str, after: str) -> frozenset[str]:
    return frozenset(
        name
        for name, (leading, trailing) in _CUES.items()
        if re.search(f"(?:{leading})$", before[-40:]) or re.match(trailing, after)
    )


def _signs(mark: str | None, cues: frozenset[str], *, may_fall: bool) -> frozenset[int]:
    if mark:
        return frozenset({1 if mark == "+" else -1})
    if "negative" in cues:
        return frozenset({-1})
    return frozenset({1, -1} if may_fall and "positive" not in cues else {1})
