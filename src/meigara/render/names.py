"""Companies' names, as a reader sees them."""

import unicodedata

import polars as pl

from meigara.render.escaping import plain
from meigara.settings.report import Language


def display_names(listed: pl.DataFrame, language: Language) -> dict[str, str]:
    """`display_name` by code."""
    rows = listed.select("code", "name", "name_en").iter_rows()
    return {code: display_name(name, name_en, language) for code, name, name_en in rows}


def display_name(name: str | None, name_en: str | None, language: Language) -> str:
    """A company's name for a reader. The exchange's full-width ＳＢＩ becomes SBI."""
    return plain(unicodedata.normalize("NFKC", (language == "en" and name_en) or name or ""))
