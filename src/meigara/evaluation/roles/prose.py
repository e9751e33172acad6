"""Whether what a model wrote is words at all. A schema lets through `","` and `10M_2025-03`."""

import re
import unicodedata
import zlib

_JAPANESE = re.compile(r"[\u3041-\u30fa\u3400-\u9fff]")
# Letters that are joined to a digit or an underscore are part of a code or a field's name.
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w)")
_ADDRESS = re.compile(r"https?://[!-~]+|\w+(?:\.[a-z_]{2,})+", re.ASCII)
_LETTERS_A_JAPANESE_WORD = 2
# Prose shrinks to half or so, and a phrase in a loop to a tenth.
_MOST_SHRINKING = 4


def count_words(text: str) -> int:
    """How many different words a text has. Two Japanese characters count as one."""
    plain = _ADDRESS.sub(" ", unicodedata.normalize("NFKC", text).lower())
    spelled = set(_WORD.findall(_JAPANESE.sub(" ", plain)))
    return len(spelled) + len(set(_JAPANESE.findall(plain))) // _LETTERS_A_JAPANESE_WORD


def is_looping(text: str) -> bool:
    """Whether a text says the same thing over and over, as a model that is stuck does."""
    written = text.encode(errors="replace")
    return len(written) > _MOST_SHRINKING * len(zlib.compress(written))
