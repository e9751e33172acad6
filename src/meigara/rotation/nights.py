"""What the stored nights give to formulas."""

from datetime import date

import polars as pl

from meigara.rotation.tables import TIERS
from meigara.screening.formulas.reading import Nights
from meigara.storage import runs
from meigara.storage.access import MarketContext

_COLUMNS = ("date", "code", "last_evaluated_on", "total", "tier", "business_score")


def stored_nights(context: MarketContext) -> Nights:
    """A reader of totals, tiers and business scores, each day on the track that ranked it."""
    store, market = context.store, context.market.id

    def read(first: date, last: date) -> pl.DataFrame:
        ranked = [run for run in runs.between(store, market, first, last) if run.ranked_by]
        return pl.concat(
            store.daily.read(TIERS, market, first, last, part=track, columns=_COLUMNS)
            .join(
                pl.DataFrame(
                    {"date": [r.date for r in ranked if r.track == track]}, {"date": pl.Date}
                ),
                "date",
                how="semi",
            )
            .with_columns(is_model=track == "model")
            for track in sorted({context.track, *(run.track for run in ranked)})
        )

    return read


def nights_as_known(context: MarketContext) -> Nights:
    """The same for measuring returns: without rows that rest on a review which came too late.

    A night that is run after the next open ranks by reviews that nobody could have traded on, and
    whose model may have known what followed.
    """
    read = stored_nights(context)
    late = context.store.database.frame(
        "evaluations",
        "WHERE market = :market AND track = 'model' AND known_from > entered_on",
        columns=("code", "date", "known_from"),
        market=context.market.id,
    ).rename({"date": "last_evaluated_on"})
    return lambda first, last: (
        read(first, last)
        .join(late, ["code", "last_evaluated_on"], how="left", maintain_order="left")
        .remove(pl.col("is_model"), pl.col("known_from") > pl.col("date"))
    )
