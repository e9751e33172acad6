"""The night's first step: bring the store up to date from the market's source."""

from datetime import date

from meigara.errors import InputError
from meigara.pipeline.desk import Desk


def ingest(desk: Desk, until: date) -> None:
    """Fetch what the store lacks up to `until`. Imported files need no fetching."""
    if desk.market.settings.source != "files":
        raise InputError(f"The source {desk.market.settings.source} cannot be fetched yet.")
