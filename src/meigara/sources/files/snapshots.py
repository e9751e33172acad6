"""Lists of the stocks listed on one day, such as JPX's, as versions of listings."""

from datetime import date

import polars as pl

from meigara.market.filling import filled, flagged, lacks
from meigara.market.history import listed_on
from meigara.market.tables import LISTINGS
from meigara.sources.files.findings import FilesRead

# A list that lacks more of the market than this is an extract, not news of delistings.
_MOST_DELISTED = 0.1


def relisted(imported: pl.DataFrame, findings: FilesRead) -> pl.DataFrame:
    """Filled listings, in which no stock that a day's list names keeps an earlier delisting."""
    day = pl.col("valid_from")
    is_back = (
        day.is_in(_list_days(findings)) & lacks("delisted_on") & (pl.col("delisted_on") <= day)
    )
    findings.note("listed_again", imported.filter(is_back)["code"])
    return imported.with_columns(delisted_on=pl.when(is_back).then(None).otherwise("delisted_on"))


def _list_days(findings: FilesRead) -> list[date]:
    """The days of the one-day lists that were read, oldest first."""
    dated = (part.rows["valid_from"] for part in findings.parts if part.is_snapshot)
    return sorted({day for column in dated for day in column.drop_nulls().unique()})


def implied_listings(
    imported: pl.DataFrame, stored: pl.DataFrame, findings: FilesRead
) -> pl.DataFrame:
    """The versions that follow from the one-day lists among `imported`, beside their own rows.

    A market's first list also holds for all earlier days, or prices from before its date would
    belong to no stock. Any later one changes nothing before its date, and from then on delists
    the stocks that it lacks.
    """
    days = _list_days(findings)
    is_snapshot = pl.col("valid_from").is_in(days)
    known, implied = pl.concat([stored, imported.remove(is_snapshot)]), LISTINGS.empty()
    for day in days:
        snapshot = imported.filter(valid_from=day)
        follows = _implied_by(snapshot, day, known, findings)
        known, implied = pl.concat([known, follows, snapshot]), pl.concat([implied, follows])
    return implied


def _implied_by(
    snapshot: pl.DataFrame, day: date, known: pl.DataFrame, findings: FilesRead
) -> pl.DataFrame:
    if known.is_empty():
        findings.note("first_list", [str(day)])
        return snapshot.with_columns(valid_from=pl.lit(None, pl.Date))
    known = known.unique(LISTINGS.key, keep="last")
    listed = listed_on(known, [day])
    gone = listed.join(snapshot, "code", how="anti").sort("code")
    if gone.height > _MOST_DELISTED * listed.height:
        findings.note("extract", [str(day)], count=gone.height, listed=listed.height)
        return LISTINGS.empty()
    findings.note("delisted", gone["code"], day=day)
    delisted = gone.with_columns(valid_from="date", delisted_on="date")
    return LISTINGS.conform(filled(LISTINGS, flagged(LISTINGS, delisted), known))
