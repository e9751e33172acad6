"""`doctor --live`: one small request to each data service, read as a sync does but not stored."""

from collections.abc import Callable, Iterator
from datetime import date

from meigara import clock
from meigara.errors import MeigaraError, SourceError
from meigara.night.health.diagnosis import Diagnosis
from meigara.settings.markets import MarketId
from meigara.sources.edinet import KEY_NAME
from meigara.sources.edinet import client as edinet
from meigara.sources.jquants import client as jquants
from meigara.sources.jquants import convert as from_jquants
from meigara.sources.sec import client as sec
from meigara.sources.yahoo import client as yahoo
from meigara.sources.yahoo import convert as from_yahoo
from meigara.workspace import Workspace

_INDEX = "^GSPC"


def ask_sources(workspace: Workspace) -> Iterator[Diagnosis]:
    """What came back from each service that a night would ask, and whether it parsed."""
    for name, ask in _in_use(workspace).items():
        try:
            yield Diagnosis("ok", "live", f"{name}: {ask(workspace)}")
        except MeigaraError as error:
            yield Diagnosis("fault", "live", f"{name}: {workspace.redact(str(error))}")


def _in_use(workspace: Workspace) -> dict[str, Callable[[Workspace], str]]:
    sources = {market.source for _, market in workspace.settings.markets}
    has_filings = workspace.settings.sources.filings.minutes and workspace.secret(KEY_NAME)
    services = (
        ("J-Quants", _jquants, "jquants" in sources),
        ("EDINET", _edinet, has_filings),
        ("SEC", _sec, "sec" in sources),
        ("Yahoo", _yahoo, "sec" in sources),
    )
    return {name: ask for name, ask, is_used in services if is_used}


def _published_day(workspace: Workspace, market: MarketId) -> date:
    """The trading day before the latest, whose data may still be on its way."""
    calendar = workspace.market(market).calendar
    return calendar.shift(calendar.latest_closed(clock.now()), -1)


def _jquants(workspace: Workspace) -> str:
    day, behind = _published_day(workspace, "jp"), ""
    with jquants.connect(workspace) as client:
        try:
            bars = client.day(jquants.BARS, day)
        except jquants.OutsidePlanError as plan:
            day = workspace.market("jp").calendar.shift(min(plan.last, day), 0)
            bars, behind = client.day(jquants.BARS, day), " Your plan has no later day."
    closes = from_jquants.prices(bars).rows.drop_nulls("close") if bars.height else bars
    if closes.is_empty():
        raise SourceError(f"It answered, but with no close for {day}. Try again later.")
    code, close = closes.select("code", "close").row(0)
    return f"{closes.height:,} closes of {day} came and parsed, as {code} at {close:,g}.{behind}"


def _edinet(workspace: Workspace) -> str:
    day = _published_day(workspace, "jp")
    with edinet.connect(workspace) as client:
        entries = client.entries(day)
    if entries is None:
        raise SourceError(f"It has no list for {day}. Check sources.edinet.base_url.")
    if any("docID" not in entry for entry in entries):
        raise SourceError(f"Its list of {day} has entries without a docID, and cannot be used.")
    return f"the list of {day} came and parsed, with {len(entries):,} entries."


def _sec(workspace: Workspace) -> str:
    with sec.connect(workspace) as client:
        tickers = client.tickers()
    if not tickers:
        raise SourceError("It has no list of tickers. Check sources.sec.base_url.")
    cik, names = next(iter(tickers.items()))
    return f"{len(tickers):,} companies came and parsed, as {names[0]} with CIK {cik}."


def _yahoo(workspace: Workspace) -> str:
    with yahoo.connect(workspace) as client:
        chart = client.chart(_INDEX, days_back=7)
    levels = None if chart is None else from_yahoo.levels(chart, _INDEX)
    if levels is None or levels.is_empty():
        raise SourceError(f"It answered, but with no close for {_INDEX}. Upgrade yfinance.")
    day, close = levels.select("date", "close").row(-1)
    return f"{levels.height} bars of {_INDEX} came and parsed, the last {close:,.2f} on {day}."
