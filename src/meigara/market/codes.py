"""Stock codes: the many ways of writing one, and the one way it is stored."""

import re
import unicodedata

from meigara.settings.markets import MarketId

CODE_EXAMPLES: dict[MarketId, str] = {"jp": "7203 or 130A", "us": "AAPL or BRK-B"}

_TOKYO = re.compile(r"(?:(?:TYO|TSE):)?(?=[A-Z]*\d)([0-9A-Z]{1,10})(?:\.(?:T|JP|0+)| J[PT])?")
_NEW_YORK = re.compile(r"(?:[A-Z]+:)?([A-Z][0-9A-Z]{0,9}(?:[-./ ][A-Z]{1,3})??)(?:[. ]US)?")
# Tokyo's long form adds a character for the class of share, 0 being the ordinary one.
_TOKYO_LONG = re.compile(r"\d[0-9A-Z]\d[0-9A-Z]\d")
_DASHES = str.maketrans("‐‑–—−ー", "------")


def normalise_code(text: str, market: MarketId) -> str | None:
    """The stored form of a code, or None when the text is no code of that market.

    In Tokyo `7203.T`, `72030` and `７２０３` are 7203, and `130a` is 130A. A preferred share keeps
    all five characters, so that 25935 never becomes 2593. In the US `brk.b` is BRK-B.
    """
    plain = unicodedata.normalize("NFKC", text).translate(_DASHES).strip().upper()
    if market == "us":
        found = _NEW_YORK.fullmatch(plain)
        return re.sub(r"[./ ]", "-", found[1]) if found else None
    found = _TOKYO.fullmatch(plain)
    if not found:
        return None
    return found[1].removesuffix("0") if _TOKYO_LONG.fullmatch(found[1]) else found[1]


def is_class_share(code: str, market: MarketId) -> bool:
    """Whether a stored code is that of a Tokyo preferred or other class share."""
    return market == "jp" and bool(_TOKYO_LONG.fullmatch(code))
