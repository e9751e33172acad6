"""Holding a quote against its passage, and a claim's figures against its quote.

1. The quote must stand in the passage, after NFKC, with any white space and either style of
   quotation mark. It must not begin or end inside a number, and must be more than a word or two.
2. Every figure of the claim must stand in the quote, as written there or rounded, in any unit. A
   table's bare numbers are read in the unit that its passage declares. Dates are not figures.
3. A quote with more than `MOST_FIGURES` of one kind proves none: almost any would be among them.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from meigara.evaluation.evidence.figures import Figure, figures_in, normalised, quantities_in
from meigara.evaluation.results import ClaimStatus
from meigara.evaluation.roles.prose import count_words

MOST_FIGURES = 8
LONGEST_QUOTE = 500
_FEWEST_WORDS = 3
_MARKS = str.maketrans("‘’“”", "''\"\"")
_UNIT = re.compile(
    r"(?:単位 ?: ?|\()(?:十億|百万|億|千)(?:円|株|米?ドル)\)?|\(%\)|単位 ?: ?%"
    r"|\bin (?:thousands|millions|billions)\b",
    re.IGNORECASE,
)
_FACTORS = {"十億": 1e9, "百万": 1e6, "億": 1e8, "千": 1e3, "%": 0.01}
_FACTORS |= {"thousands": 1e3, "millions": 1e6, "billions": 1e9}


class Quoted(NamedTuple):
    """What code found. `quote` is the passage's own words, or empty if they are not there."""

    status: ClaimStatus
    reason: str
    quote: str = ""


def check_quote(claim: str, quote: str, passage: str) -> Quoted:
    """Judge a claim by the words that it quotes from a passage."""
    if not quote.strip():
        return Quoted("unverified", "no_quote")
    if len(quote) > LONGEST_QUOTE:
        return Quoted("unverified", "wide_quote")
    text = normalised(passage)
    if not (found := _find(quote, text)):
        return Quoted("contradicted", "quote_not_found")
    words, everywhere, units = " ".join(found[0].split()), figures_in(text), units_in(text)
    quoted = [each for each in everywhere if each.start < found.end() and found.start() < each.end]
    stated, counted = quantities_in(claim), [each for each in quoted if not each.is_date]
    if count_words(words) < (1 if counted else _FEWEST_WORDS):
        return Quoted("unverified", "short_quote", words)
    if stated and max(Counter(each.kind for each in counted).values(), default=0) > MOST_FIGURES:
        return Quoted("unverified", "wide_quote", words)
    if not (missing := _not_among(stated, counted, units)):
        return Quoted("verified", "matches_quote", words)
    in_doubt = [each.in_doubt for each in missing if each.kind in ("ratio", "amount")]
    if _not_among(in_doubt, [each.in_doubt for each in everywhere], units):
        return Quoted("contradicted", "differs_from_quote", words)
    return Quoted("unverified", "other_figure", words)


def units_in(passage: str) -> list[str]:
    """The units that a passage declares for its tables, such as (百万円) or "in millions"."""
    return list(dict.fromkeys(_UNIT.findall(normalised(passage))))


def _find(quote: str, text: str) -> re.Match[str] | None:
    letters = "".join(normalised(quote).translate(_MARKS).split())
    if not letters:
        return None
    before = r"(?<!\d)(?<!\d[.,])" if letters[0].isdigit() else ""
    after = r"(?![.,]?\d)" if letters[-1].isdigit() else ""
    marks = {"'": "['‘’]", '"': '["“”]'}
    spaced = r"\s*".join(marks.get(letter) or re.escape(letter) for letter in letters)
    return re.search(before + spaced + after, text)


def _not_among(
    stated: Iterable[Figure], written: Iterable[Figure], units: list[str]
) -> list[Figure]:
    factors = {
        next(factor for word, factor in _FACTORS.items() if word in unit.lower()) for unit in units
    }
    readings = [reading for each in written for reading in _readings(each, factors)]
    return [figure for figure in stated if not any(map(figure.restates, readings))]


def _readings(figure: Figure, factors: set[float]) -> Iterable[Figure]:
    yield figure
    for factor in factors if figure.is_bare else ():
        if factor > 1 or not figure.currency:
            yield replace(
                figure, size=figure.size * factor, kind="amount" if factor > 1 else "ratio"
            )
