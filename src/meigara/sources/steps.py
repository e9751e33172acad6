"""The night's first step: bring the store up to date from the market's source."""

from collections.abc import Callable
from datetime import date

from meigara.errors import InputError
from meigara.market.exchange import Market
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.sources.job import SyncJob
from meigara.sources.live import live_source
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.workspace import Workspace


def ingest(context: MarketContext, until: date) -> date | None:
    """Sync, and leave what the source has to say on the latest day that can be run.

    Returns the trading day that the source has yet to publish, if any: waiting will bring it.
    A `SourceError` is worth a retry, which fetches little twice; an `InputError` is not.
    """
    if not live_source(context.market):
        return None
    job = sync(context, until)
    if day := context.as_of(until).latest_priced_day():
        runs.set_notes(context.store, context.market.id, day, "ingest", job.notes)
    return job.awaited


def live_markets(
    workspace: Workspace,
    only: MarketId | None = None,
    has_filings: Callable[[Market], bool] = lambda market: False,
) -> list[Market]:
    """The markets that have a source to fetch from. Having none is an `InputError`."""
    markets = map(workspace.market, [only] if only else MARKET_IDS)
    if live := [market for market in markets if live_source(market) or has_filings(market)]:
        return live
    raise InputError(
        f"There is no source to fetch {only or 'any market'} from. In meigara.toml, set "
        'markets.jp.source to "jquants" or markets.us.source to "sec"; or use `meigara import`.'
    )


def sync(context: MarketContext, until: date, note: runs.Note | None = None) -> SyncJob:
    """Fetch what the store lacks up to `until`, and return the account, which opens with `note`."""
    job = SyncJob(context.workspace, context.store, context.market, until)
    if note:
        job.notes.append(note)
    if source := live_source(context.market):
        source.sync(job)
    return job
