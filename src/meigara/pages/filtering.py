"""Narrowing a ranking, or the results, to what a reader asked for."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import get_args

from meigara.errors import InputError
from meigara.pages.disclosures import Disclosure
from meigara.pages.ranking import Ranking, Stock
from meigara.render.escaping import plain
from meigara.render.wording import Wording, catalogue
from meigara.settings.report import Language


def find_sectors(rankings: Sequence[Ranking], text: str, words: Wording) -> set[str]:
    """The sectors that `text` names in either language: whole, or else in part (銀行, bank)."""
    sectors = {stock.sector for each in rankings for stock in each.stocks if stock.sector}
    spellings = {sector: _spellings(sector) for sector in sectors}
    wanted = _folded(text)
    whole = {sector for sector in sectors if wanted in spellings[sector]}
    partly = {sector for sector in sectors if any(wanted in name for name in spellings[sector])}
    if not (wanted and partly):
        known = ", ".join(sorted({words.label("sector", sector) for sector in sectors}))
        raise InputError(f"No sector is called {text!r}. There are: {plain(known)}.")
    return whole or partly


def narrowed(
    ranking: Ranking, *, sectors: set[str] | None, tier: int | None, watched: bool
) -> list[Stock]:
    """The leaders that meet every condition. A watched stock need have no rank."""
    return [
        stock
        for stock in (ranking.stocks if watched else ranking.leaders)
        if (sectors is None or stock.sector in sectors)
        and tier in (None, stock.tier)
        and (stock.is_watched or not watched)
    ]


def revised(disclosures: Iterable[Disclosure], *, raised: bool, cut: bool) -> list[Disclosure]:
    """Those that raised or cut a forecast, the largest first. Asked for neither, all."""
    if not (raised or cut):
        return list(disclosures)
    kept = [d for d in disclosures if (raised and d.revision > 0) or (cut and d.revision < 0)]
    return sorted(kept, key=lambda each: -abs(each.revision))


def _spellings(sector: str) -> set[str]:
    labels = (catalogue(each).get(f"sector.{sector}", sector) for each in get_args(Language))
    return set(map(_folded, (sector, *labels)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()
