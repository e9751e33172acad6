"""A workspace of invented companies, with some months of nights already behind it."""

import shutil
from collections.abc import Iterator
from datetime import date
from itertools import cycle
from pathlib import Path

import polars as pl
import tomlkit

from meigara import clock
from meigara.errors import InputError
from meigara.filings.storing import store_documents
from meigara.market.history import listed_on
from meigara.night.copying import data_fingerprint
from meigara.night.replay import replay
from meigara.portfolio import holdings, watchlist
from meigara.portfolio.snapshot import Account, Held, Snapshot
from meigara.portfolio.theses import theses
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import USER, Relation, theme_key
from meigara.settings import SETTINGS_FILE, read_toml
from meigara.settings.markets import MarketId
from meigara.settings.report import Language
from meigara.sources.market_data import upsert
from meigara.sources.removal import has_imported_filings
from meigara.sources.synthetic import synthetic_market
from meigara.sources.synthetic.filings import invented_filings
from meigara.storage import identity
from meigara.storage.access import MarketContext, writing
from meigara.workspace import Workspace

_STOCKS: dict[MarketId, int] = {"jp": 240, "us": 160}
_NIGHTS = 130  # enough for learning to have left its warm-up
_DAYS_BEFORE_FIRST_NIGHT = 260
_WATCHED, _HELD, _RIVALS = 6, 5, 3
_LOTS: dict[MarketId, int] = {"jp": 1, "us": 20}
_ACCOUNT = "NISA"
_THESIS = {"en": "It can keep raising its prices", "ja": "値上げを続けられる"}
_UNLESS = ("operating_profit_growth < -10%",)
_THEMES = {"en": ("Factory automation", "Ageing society"), "ja": ("工場の自動化", "高齢化")}
_MARKER = ".demo"
_BOUGHT_OR_IMPORTED = (
    "SELECT 1 FROM evaluations WHERE track = 'model' UNION ALL SELECT 1 FROM notes LIMIT 1"
)
_SETTINGS = """\
# The demo's workspace. Its companies are invented, and a value signal is planted in their prices.
[evaluator]
backend = "rules"

[sources.filings]
minutes = 0

[screens.bargains]
where = "per < 12 and core_roe > 10% and return_20 > 0"
top = 10
digest = true

[report]
language = "{language}"
"""


def build_demo(home: Path, language: Language) -> tuple[Workspace, dict[MarketId, date]]:
    """Make the demo in `home`, replacing an earlier one. Returns each market's day left to run."""
    _clear(home)
    home.mkdir(parents=True, exist_ok=True)
    (home / _MARKER).touch()
    (home / SETTINGS_FILE).write_text(_settings(home, language), encoding="utf-8")
    workspace = Workspace.load(home)
    tonight = {market: _invent(workspace, market) for market in _STOCKS}
    for market, day in tonight.items():
        calendar = workspace.market(market).calendar
        replay(workspace, market, calendar.shift(day, -_NIGHTS), calendar.shift(day, -1))
        _invest(workspace, market, day)
    return workspace, tonight


def _settings(home: Path, language: Language) -> str:
    """The demo's own, with the screens and metrics that the user saved in an earlier one."""
    settings = tomlkit.parse(_SETTINGS.format(language=language))
    earlier = read_toml(home / SETTINGS_FILE)
    for table in ("screens", "metrics"):
        for name, saved in earlier.get(table, {}).items():
            settings.setdefault(table, tomlkit.table(is_super_table=True))[name] = saved
    return settings.as_string()


def _invent(workspace: Workspace, market_id: MarketId) -> date:
    market = workspace.market(market_id)
    today = market.calendar.latest_closed(clock.now())
    days = _DAYS_BEFORE_FIRST_NIGHT + _NIGHTS
    invented = synthetic_market(
        market, stocks=_STOCKS[market_id], days=days, last=today, value_signal=0.3
    )
    with writing(workspace, "demo") as store, store.database.transaction():
        for table, rows in invented.tables().items():
            upsert(store, market_id, table, rows)
        busiest = invented.prices.filter(date=today).sort("volume", "code", nulls_last=False)
        watched = busiest["code"].tail(_WATCHED).to_list()
        watchlist.add(store, market_id, watched)
        store_documents(store, market_id, invented_filings(market, invented, watched[:1]))
        language = workspace.settings.report.language
        for relation in _relations(listed_on(invented.listings, [today]), watched, language):
            links.set_verdict(store, market_id, relation)
        (workspace.home / _MARKER).write_text(data_fingerprint(store), encoding="utf-8")
    return today


def _invest(workspace: Workspace, market_id: MarketId, today: date) -> None:
    """Buy most of the watched stocks on the first night, and write down a thesis for each."""
    market, language = workspace.market(market_id), workspace.settings.report.language
    bought_on = market.calendar.shift(today, -_NIGHTS)
    with writing(workspace, "demo") as store, store.database.transaction():
        context = MarketContext(workspace, store, market)
        codes = watchlist.codes(store, market_id)[:_HELD]
        bars = context.as_of(bought_on).prices(bought_on, codes).drop_nulls("close")
        held = [
            Held(code, quantity=(at + 2) * _LOTS[market_id] * market.lot_size, cost=close)
            for at, (code, close) in enumerate(bars.select("code", "close").iter_rows())
        ]
        account = Account(market_id, "", _ACCOUNT)
        holdings.add(store, [Snapshot(account, bought_on, bought_on, tuple(held))])
        for each in held:
            theses.add(context, each.code, _THESIS[language], _UNLESS)


def _relations(listed: pl.DataFrame, watched: list[str], language: Language) -> Iterator[Relation]:
    """Rivals and themes for the watched stocks, as a user would confirm them."""
    for code, theme in zip(watched, cycle(_THEMES[language])):
        sector = listed.filter(code=code)["sector"].item()
        rivals = listed.filter(sector=sector).remove(code=code).sort("code").head(_RIVALS)
        for rival, name in rivals.select("code", "name").iter_rows():
            yield Relation(code, "competitor", name, rival, 1, USER, "confirmed")
        for member in (code, *rivals["code"].head(1)):
            yield Relation(member, "theme", theme, theme_key(theme), 1, USER, "confirmed")


def _clear(home: Path) -> None:
    """Delete an earlier demo, unless it has since been given anything of the user's own."""
    if not home.exists() or (home.is_dir() and not any(home.iterdir())):
        return
    refusal = InputError(
        f"{home} holds data that the demo did not make, and was left alone. "
        "Move it away, or choose another folder with --home."
    )
    if not (home / _MARKER).is_file():
        raise refusal
    with writing(Workspace.load(home), "demo") as store:
        invented = (home / _MARKER).read_text(encoding="utf-8")
        if (
            data_fingerprint(store) not in (invented, "")
            or store.database.rows(_BOUGHT_OR_IMPORTED)
            or len(held := holdings.snapshots(store)) > len(_STOCKS)
            or any(each.account[1:] != ("", _ACCOUNT) for each in held)
            or theses.texts(store) - {*_THESIS.values()}
            or has_imported_filings(store)
        ):
            raise refusal
    for made in ("data", "backups"):
        if (home / made).exists():
            shutil.rmtree(home / made)
    identity.forget(home)
