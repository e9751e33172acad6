"""Company names, and finding the listed company that someone means by a code or a name."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.settings.markets import MarketId

_JAPANESE_FORM = re.compile(r"株式会社|\(株\)")
_ENGLISH_FORM = re.compile(
    r"^the\s+|\s*/[a-z]{2,3}/?$"  # the SEC appends the state of incorporation, as in /DE/
    r"|(?:[\s,.&]+(?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|llc|l\.?p"
    r"|k\.?k|n\.?v|s\.?a)\b\.?)+(?=\s*(?:/[a-z]{2,3}/?)?$)"
)
_SHORT_FORMS = {"ホールディングス": "hd", "holdings": "hd", "フィナンシャルグループ": "fg"}
# What people leave off the end of a name, the likelier first.
_ENDINGS = (("",), ("hd", "グループ", "group", "グループhd", "grouphd", "グループ本社"), ("fg",))
_KATAKANA = {letter: letter + ord("ァ") - ord("ぁ") for letter in range(ord("ぁ"), ord("ゖ") + 1)}
_LEAST_LIKENESS = 0.6


def normalise_name(name: str) -> str:
    """A key that the spellings of one name share.

    Width, case, accents, spaces, punctuation and the legal form (株式会社, ㈱, Inc., Co., Ltd.)
    make no difference. Hiragana counts as katakana, and ホールディングス as HD.
    """
    text = unicodedata.normalize("NFKC", name).casefold().strip().translate(_KATAKANA)
    text = _ENGLISH_FORM.sub("", _JAPANESE_FORM.sub("", text)).replace("&", "and")
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    key = re.sub(r"[\W_]", "", unicodedata.normalize("NFC", unaccented))
    for long, short in _SHORT_FORMS.items():
        key = key.replace(long, short)
    return key


@dataclass(frozen=True)
class Company:
    """A listed company under its latest name."""

    code: str
    name: str
    name_en: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.code} {self.name}"

    def label(self, language: str) -> str:
        """Its code and name, in English where that is asked for and known."""
        return f"{self.code} {(language == 'en' and self.name_en) or self.name}".strip()


class Directory:
    """A market's companies, by code and by every name that they have had.

    `listings` needs `code` and `name`. Its `name_en` and `valid_from` are used where present.
    """

    def __init__(self, listings: pl.DataFrame, market: MarketId) -> None:
        self.market = market
        if "valid_from" in listings:
            listings = listings.sort("valid_from", maintain_order=True)
        names = pl.col([each for each in ("name", "name_en") if each in listings])
        self._versions = listings.select("code", names.cast(pl.String).fill_null("")).rows()
        self.companies = {version[0]: Company(*version) for version in self._versions}

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for code, *names in set(self._versions):
            for key in filter(None, map(normalise_name, names)):
                found[key].add(code)
        return dict(found)

    def by_code(self, text: str) -> Company | None:
        """The company with this code, however the code is written.

        Some brokers leave the dash out of a class of shares. BRKB is BRK-B unless it is listed.
        """
        code = normalise_code(text, self.market) or text
        return self.companies.get(code) or self.companies.get(f"{code[:-1]}-{code[-1:]}")

    def by_name(self, text: str) -> Company | None:
        """The one company with this whole name, else with this name and "Holdings" or "Group".

        A name that several companies share, or a part of a name, finds nobody.
        """
        key = normalise_name(text)
        for endings in _ENDINGS if key else ():
            if codes := {code for end in endings for code in self._by_name.get(key + end, ())}:
                return self.companies[min(codes)] if len(codes) == 1 else None
        return None

    def resolve(self, text: str) -> Company | None:
        """The company that a code or a name surely means. A code goes before a name."""
        return self.by_code(text) or self.by_name(text)

    def nearest(self, text: str, limit: int = 5) -> list[Company]:
        """Whom the text may mean: names that start with it or hold it, then the most alike."""
        key = normalise_name(text)
        if not key:
            return []
        holding = [name for name in self._by_name if key in name]
        holding.sort(key=lambda name: (not name.startswith(key), len(name), name))
        alike = difflib.get_close_matches(key, self._by_name, limit, _LEAST_LIKENESS)
        typed_code = normalise_code(text, self.market) or ""
        codes = [
            *(code for name in holding for code in sorted(self._by_name[name])),
            *self._codes_like(typed_code),
            *(code for name in alike for code in sorted(self._by_name[name])),
        ]
        return [self.companies[code] for code in list(dict.fromkeys(codes))[:limit]]

    def require(self, text: str) -> Company:
        """As `resolve`, but raising an `InputError` that offers the nearest matches."""
        if company := self.resolve(text):
            return company
        raise unknown_company(text, self.nearest(text))

    def _codes_like(self, typed: str) -> list[str]:
        """Codes one slip away. Those with the same characters in another order come first."""
        alike = difflib.get_close_matches(typed, self.companies, len(self.companies) or 1, 0.75)
        return sorted(alike, key=lambda code: sorted(code) != sorted(typed))


def unknown_company(text: str, nearest: Sequence[Company]) -> InputError:
    """The error for a code or name that means no single company."""
    offer = f"; the nearest are {', '.join(map(str, nearest))}" if nearest else ""
    return InputError(f"No single listed company in the data has the code or name {text!r}{offer}.")
