"""The `doubts` of a stock and day: stored with its scores as JSON, and worded when shown."""

import json
from collections.abc import Mapping
from typing import Any

from meigara.market.fields import FIELDS
from meigara.render.wording import Wording

_OF_PRICES = ("unrecorded_split", "split_sized_fall", "odd_scale", "other_security")
# What the statements alone say of a kind that a price made graver.
_WITHOUT_PRICE = {"split_in_prices": "dividend_drop"}


def worded(doubts: str | None, words: Wording) -> list[str]:
    """A sentence for each doubt in a row of `quant_scores`, those on unsound figures first."""
    return [sentence(doubt, words) for doubt in json.loads(doubts or "[]")]


def of_statements(doubts: str | None, words: Wording) -> list[str]:
    """The same for a model, which is told nothing that rests on a price."""
    return [
        sentence(doubt | {"kind": _WITHOUT_PRICE.get(doubt["kind"], doubt["kind"])}, words)
        for doubt in json.loads(doubts or "[]")
        if doubt["kind"] not in _OF_PRICES
    ]


def sentence(doubt: Mapping[str, Any], words: Wording) -> str:
    """One doubt in words. It has a finding's `kind`, `item`, `date`, `period_end`, `multiple`."""
    item, multiple = doubt.get("item") or "", doubt.get("multiple") or 1
    label = FIELDS[item].label(words.language) if item in FIELDS else words.label("doubted", item)
    factor = max(multiple, 1 / multiple)
    return words(
        f"doubt.{doubt['kind']}",
        item=label,
        day=doubt.get("date"),
        period_end=doubt.get("period_end"),
        multiple=doubt.get("multiple"),
        times=words(
            "doubt.times" if multiple >= 1 else "doubt.fraction",
            factor=f"{factor:,.0f}" if factor >= 10 else f"{factor:.2g}",
        ),
    )
