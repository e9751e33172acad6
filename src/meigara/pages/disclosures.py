"""Read model: results and changes of forecast, as `rotation.results` reads them."""

from collections.abc import Collection
from datetime import date, timedelta

import polars as pl

from meigara.rotation.results.digest import Late, digest_statements, latest_disclosures
from meigara.rotation.results.findings import Disclosure
from meigara.rotation.tables import NEWS
from meigara.screening.checks.reading import sound_statements
from meigara.storage.as_of import AsOf

# Three years to set the usual pace, the year in hand, and the time that results take to come.
_HISTORY = timedelta(days=365 * 4 + 120)


def read_disclosures(as_of: AsOf, after: date, codes: Collection[str]) -> list[Disclosure]:
    """What the companies disclosed after one day and up to the reader's, by code.

    It includes older disclosures that were delivered late, and so first told in those days.
    """
    first = after + timedelta(days=1)
    late = _late(as_of, after, codes)
    recent = {*as_of.statements(codes, first=first)["code"], *late}
    if not recent:
        return []
    statements = sound_statements(as_of, recent, first=after - _HISTORY)
    return digest_statements(statements, after, as_of.splits(), late)


def read_latest_disclosure(
    as_of: AsOf, code: str, sound: pl.DataFrame | None = None
) -> Disclosure | None:
    """A company's latest results, with any change of forecast since.

    A caller that already has the company's `sound_statements` may pass them.
    """
    sound = sound_statements(as_of, [code]) if sound is None else sound
    statements = sound.filter(pl.col("disclosed_on") >= as_of.day - _HISTORY - timedelta(days=365))
    return next(iter(latest_disclosures(statements, as_of.splits())), None)


def _late(as_of: AsOf, after: date, codes: Collection[str]) -> dict[str, Late]:
    first = after + timedelta(days=1)
    told = as_of.store.daily.read(NEWS, as_of.market.id, first, as_of.day, codes=list(codes))
    oldest = told.group_by("code").agg(pl.min("disclosed_on"), "subject")
    rows = oldest.filter(pl.col("disclosed_on") <= after).iter_rows()
    return {code: Late(disclosed_on, subjects) for code, disclosed_on, subjects in rows}
