"""What the stored nights give to formulas."""

from datetime import date

import polars as pl

from meigara.rotation.tables import TIERS
from meigara.screening.formulas.reading import Nights
from meigara.storage import runs
from meigara.storage.access import MarketContext

_COLUMNS = ("date", "code", "total", "tier", "business_score")


def stored_nights(context: MarketContext) -> Nights:
    """A reader of totals, tiers and business scores, each day on the track that ranked it."""
    store, market = context.store, context.market.id

    def read(first: date, last: date) -> pl.DataFrame:
        ranked = [run for run in runs.between(store, market, first, last) if run.ranked_by]
        return pl.concat(
            store.daily.read(TIERS, market, first, last, part=track, columns=_COLUMNS).join(
                pl.DataFrame(
                    {"date": [r.date for r in ranked if r.track == track]}, {"date": pl.Date}
                ),
                "date",
                how="semi",
            )
            for track in sorted({context.track, *(run.track for run in ranked)})
        )

    return read
