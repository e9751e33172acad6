"""The daily tables that `sql` shows as views."""

from meigara.learning.tables import OUTCOMES, SHADOW_SCORES
from meigara.rotation.tables import EVENTS, QUEUE, TIERS
from meigara.screening.tables import QUANT_SCORES
from meigara.signals.tables import SIGNAL_TABLES

DAILY_TABLES = (
    QUANT_SCORES,
    EVENTS,
    QUEUE,
    TIERS,
    OUTCOMES,
    SHADOW_SCORES,
    *SIGNAL_TABLES.values(),
)
