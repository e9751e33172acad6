"""Read model: who still waits for an evaluation once a night is over."""

from datetime import date

import polars as pl

from meigara.evaluation.standing import evaluated_codes
from meigara.rotation.tables import QUEUE
from meigara.settings.evaluator import Track
from meigara.storage.store import Store


def still_waiting(store: Store, market: str, track: Track, day: date) -> pl.DataFrame:
    """The day's queue less the stocks that the night evaluated, with those behind moved up.

    `length` is that of a row's line. A stock that is held back has no `place`, and is not counted.
    """
    queue = store.daily.read(QUEUE, market, day, part=track)
    done = list(evaluated_codes(store, market, track, day))
    place = pl.col("place")
    return queue.filter(~pl.col("code").is_in(done)).with_columns(
        place=place.rank("ordinal").over("line"), length=place.count().over("line")
    )
