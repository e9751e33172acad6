"""A workspace whose two markets are fetched from the loopback services, on a simulated clock."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import pytest
from tests.support.clocks import SimulatedClock, simulated_clock
from tests.support.edgar_server import AVERAGE, CONTACT, COVER, EdgarServer
from tests.support.jquants_server import KEY, JQuantsServer
from tests.support.markets import invent
from tests.support.yahoo_server import YahooServer

from meigara import clock
from meigara.market.history import listed_on
from meigara.night import wrong_clock
from meigara.screening.steps import compute_features, load_market
from meigara.sources import steps
from meigara.storage.access import MarketContext, reading, writing
from meigara.workspace import Workspace

TOKYO_EVENING = "T19:00+09:00"
NEW_YORK_EVENING = "T19:00-05:00"
Q1, Q2 = ("2025-01-01", "2025-03-31"), ("2025-04-01", "2025-06-30")
TEN = [f"ZZ{letter}" for letter in "ABCDEFGHIJ"]


def kinds(job):
    return [note.kind for note in job.notes]


@dataclass
class Live:
    home: Path
    time: SimulatedClock
    jquants: JQuantsServer
    edgar: EdgarServer
    yahoo: YahooServer

    def configure(self, plan="light", key=KEY, contact=CONTACT, more=""):
        self.jquants.plan = plan
        self.home.mkdir(exist_ok=True)
        (self.home / ".env").write_text(f"JQUANTS_API_KEY={key}\n", "utf-8")
        settings = f"""
            evaluator.backend = "rules"
            markets.jp.source = "jquants"
            markets.us.source = "sec"
            sources.jquants.plan = "{plan}"
            sources.jquants.base_url = "{self.jquants.url}/v2"
            sources.sec.contact = "{contact}"
            sources.sec.base_url = "{self.edgar.url}"
            sources.sec.data_url = "{self.edgar.url}"
            sources.yahoo.base_url = "{self.yahoo.url}"
            {more}
        """
        (self.home / "meigara.toml").write_text(settings, "utf-8")

    def add_us(self, *tickers, **about):
        """A company with 1,000 shares at $400, and results up to March 2025."""
        self.yahoo.trade(tickers[0], "2025-06-02", "2025-09-30", 400.0)
        facts = ("Revenues", Q1, 10), (COVER, "2025-04-25", 1000), (AVERAGE, Q1, 990)
        return self.edgar.add(*tickers, **about).file("2025-04-30", "10-Q", *facts)

    def serve(self, market, **options):
        """Offer `invent(market, **options)`, and return it."""
        invented = invent(market, **options)
        if market == "jp":
            self.jquants.first = invented.days[0]
        for server in [self.jquants] if market == "jp" else [self.edgar, self.yahoo]:
            server.serve(invented)
        return invented

    def set_time(self, moment):
        self.time.now = datetime.fromisoformat(moment)

    def sync(self, market, day=None):
        """Sync on the evening of `day`, or now."""
        if day:
            self.set_time(day + (TOKYO_EVENING if market == "jp" else NEW_YORK_EVENING))
        workspace = Workspace.load(self.home)
        with writing(workspace, "test") as store:
            context = MarketContext(workspace, store, workspace.market(market))
            return steps.sync(
                context,
                context.market.calendar.latest_closed(clock.now()),
                wrong_clock.recover(context),
            )

    @contextmanager
    def context(self, market):
        workspace = Workspace.load(self.home)
        with reading(workspace) as store:
            yield MarketContext(workspace, store, workspace.market(market))

    def stored(self, market, table, day="9999-12-31"):
        with self.context(market) as context:
            return getattr(context.as_of(date.fromisoformat(day)), table)()

    def contents(self, market):
        """All that a sync leaves in the store: the three tables, and how far it has got."""
        with self.context(market) as context:
            known = context.as_of(date.max)
            marks = context.store.database.rows("SELECT * FROM sync_marks ORDER BY 1, 2, 3")
            tables = known.listings(), known.prices(), known.statements()
            return [*(table.rows() for table in tables), list(map(tuple, marks))]

    def closes(self, market, code):
        bars = self.stored(market, "prices").filter(code=code)
        return {str(day): close for day, close in bars.select("date", "close").iter_rows()}

    def universe(self, market, day):
        listed = listed_on(self.stored(market, "listings", day), [date.fromisoformat(day)])
        return listed["code"].to_list()

    def features(self, market, code, day):
        """What the screening makes of a stock, with its `adj_closes` by day."""
        with self.context(market) as context:
            days = [date.fromisoformat(day)]
            data = load_market(context, days)
            row = compute_features(context, data, days).filter(code=code).row(0, named=True)
        closes = data.bars.filter(code=code).select("date", "adj_close").iter_rows()
        return row | {"adj_closes": {str(day): close for day, close in closes}}


@contextmanager
def serving(home):
    with (
        simulated_clock(datetime.fromisoformat("2025-05-16" + TOKYO_EVENING)) as time,
        JQuantsServer(first=date(2025, 5, 7)) as jquants,
        EdgarServer() as edgar,
        YahooServer() as yahoo,
    ):
        services = Live(home, time, jquants, edgar, yahoo)
        services.configure()
        yield services


@pytest.fixture
def live(home):
    with serving(home) as services:
        yield services
