"""A daily table for each signal, and the one that caches finished months' candles."""

from meigara.market.tables import DailyTable
from meigara.settings.signals import SIGNAL_NAMES
from meigara.signals import signal_named
from meigara.signals.candles import SUMMARY_COLUMNS

SIGNAL_TABLES = {name: DailyTable(name, signal_named(name).schema) for name in SIGNAL_NAMES}
# Only a saving of work, so it has no view.
CANDLES = DailyTable("candles", SUMMARY_COLUMNS, parted_by="frame")
