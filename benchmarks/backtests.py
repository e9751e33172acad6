"""The portfolio simulation beside bt, and `backtest` as a whole command.

    python -m benchmarks.backtests [--stocks N] [--days N] [--histories N] [--no-command]

bt trades at a close and Meigara at the next open, so each open is set to the last close. They
charge costs differently, so there are none. The two curves must then be the same.
"""

import argparse
import tempfile
from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import numpy as np
from tests.support.backtests import best_of_many, random_panel

from benchmarks.harness import LAST_DAY, STOCKS, Row, copy_of, market_home, meigara, timed
from meigara.experiments.backtest.luck import verdict
from meigara.learning.simulation.engine import Floats, Frictions, Prices, simulate
from meigara.screening.staging import score
from meigara.screening.steps import compute_features, load_market
from meigara.storage.access import MarketContext, writing
from meigara.workspace import Workspace

FIVE_YEARS = 1225
_SCREENS = 50


def rows(scratch: Path, stocks: int = STOCKS, days: int = FIVE_YEARS) -> Iterable[Row]:
    """Time both sides, and fail unless their curves agree."""
    random, screened = np.random.default_rng(0), np.arange(0, days - 1, 20)
    panel, folder = random_panel(random, days, stocks), scratch / "backtests"
    folder.mkdir(exist_ok=True)
    market = {"days": np.array(panel.days, "datetime64[ns]"), "closes": panel.prices.closes}
    for top in (20, stocks):
        picked = random.random((len(screened), stocks)).argsort(1) < top
        np.savez(folder / "market.npz", **market, screened=screened, picked=picked)
        theirs = timed("benchmarks.peers.bt_portfolio:simulate", folder, peer="bt", repeats=1)
        ours = timed("benchmarks.backtests:our_side", folder)
        aim = 100 if top == stocks else None
        yield Row(f"A portfolio of {top:,} of {stocks:,} stocks", "bt", ours, theirs, aim)


def our_side(folder: str) -> Generator[Callable[[], Floats], Floats, None]:
    """The engine alone. Its input is in memory."""
    given = np.load(Path(folder, "market.npz"))
    closes = given["closes"]
    prices = Prices(np.roll(closes, 1, axis=0), closes, np.zeros(closes.shape))
    picks = dict(zip(given["screened"], map(np.flatnonzero, given["picked"]), strict=True))
    equity = yield lambda: simulate(prices, picks, Frictions()).equity
    np.testing.assert_allclose(equity, np.load(Path(folder, "theirs.npy")), rtol=1e-9)


def scored_home(scratch: Path, stocks: int, days: int) -> Path:
    """A synthetic market with every day's scores stored."""
    workspace = Workspace.load(copy_of(market_home(scratch, stocks, days), "scored"))
    market = workspace.market("jp")
    span = market.calendar.days(market.calendar.shift(LAST_DAY, 1 - days), LAST_DAY)
    with writing(workspace, "benchmark") as store:
        context = MarketContext(workspace, store, market)
        for some in (span[at : at + 250] for at in range(0, days, 250)):
            with store.database.transaction():
                score(context, compute_features(context, load_market(context, some), some), some)
                store.daily.publish()
    return workspace.home


def main() -> None:
    """Print the rows, the whole command's time, and how often no skill is called good."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backtests")
    parser.add_argument("--stocks", type=int, default=STOCKS)
    parser.add_argument("--days", type=int, default=FIVE_YEARS)
    parser.add_argument("--histories", type=int, default=1000)
    parser.add_argument("--no-command", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(*rows(Path(folder), options.stocks, options.days), sep="\n", flush=True)
        if not options.no_command:
            home = scored_home(Path(folder), options.stocks, options.days)
            print("From stored scores:", meigara(home, "backtest", "--from", "2000-01-01"))
    leads = [best_of_many(seed, _SCREENS, 241, 200, 20) for seed in range(options.histories)]
    for tried in (1, _SCREENS):
        good = sum(verdict(each, 1, tried) == "good" for each in leads)
        print(f"Counted as {tried} tries, the best of 50 is good in {good} of {len(leads)}.")


if __name__ == "__main__":
    main()
