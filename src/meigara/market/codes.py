"""Stock codes: the many ways of writing one, and the one way it is stored."""

import unicodedata

from meigara.market.exchange import MARKETS
from meigara.settings.markets import MarketId

_DASHES = str.maketrans("‐‑–—−ー", "------")


def normalise_code(text: str, market: MarketId) -> str | None:
    """The stored form of a code, in any width or case. None when it is no code of that market."""
    plain = unicodedata.normalize("NFKC", text).translate(_DASHES).strip().upper()
    return MARKETS[market].codes.stored_form(plain)


def is_class_share(code: str, market: MarketId) -> bool:
    """Whether a stored code is that of a preferred or other class share."""
    return MARKETS[market].codes.is_class_share(code)
