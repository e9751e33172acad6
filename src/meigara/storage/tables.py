"""The daily tables. Each one's columns are defined beside the calculation that fills it."""

import polars as pl

from meigara.learning.columns import OUTCOME_COLUMNS, SHADOW_COLUMNS
from meigara.rotation import columns as rotation
from meigara.screening.columns import SCORE_COLUMNS
from meigara.signals import NAMES, signal_named
from meigara.signals.candles import SUMMARY_COLUMNS
from meigara.storage.daily import DailyTable

_TRACK = {"date": pl.Date(), "track": pl.String()}

QUANT_SCORES = DailyTable("quant_scores", SCORE_COLUMNS)
EVENTS = DailyTable("events", rotation.EVENT_COLUMNS)
QUEUE = DailyTable("queue", pl.Schema(_TRACK | rotation.QUEUE_COLUMNS), parted_by="track")
TIERS = DailyTable("tiers", pl.Schema(_TRACK | rotation.TIER_COLUMNS), parted_by="track")
OUTCOMES = DailyTable("outcomes", OUTCOME_COLUMNS, parted_by="horizon")
SHADOW_SCORES = DailyTable("shadow_scores", pl.Schema(_TRACK | SHADOW_COLUMNS), parted_by="track")
SIGNAL_TABLES = {name: DailyTable(name, signal_named(name).schema) for name in NAMES}
# Only a saving of work, so it has no view.
CANDLES = DailyTable("candles", SUMMARY_COLUMNS, parted_by="frame")

DAILY_TABLES = (
    QUANT_SCORES,
    EVENTS,
    QUEUE,
    TIERS,
    OUTCOMES,
    SHADOW_SCORES,
    *SIGNAL_TABLES.values(),
)
