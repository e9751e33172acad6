"""A daily table for each signal, and the one that caches finished months' candles."""

from meigara.market.tables import DailyTable
from meigara.signals import NAMES, signal_named
from meigara.signals.candles import SUMMARY_COLUMNS

SIGNAL_TABLES = {name: DailyTable(name, signal_named(name).schema) for name in NAMES}
# Only a saving of work, so it has no view.
CANDLES = DailyTable("candles", SUMMARY_COLUMNS, parted_by="frame")
