"""500 days of `replay`, beside the same days as single `--direct` nights.

Running every one of those nights would take an hour. One is timed after each 50 replayed days,
and each such time stands for 500. That workspace must end with the replay's very tiers.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import DAYS, LAST_DAY, Row, Timing, copy_of, meigara, pooled
from meigara import query
from meigara.screening.features import LOOKBACK_DAYS
from meigara.workspace import Workspace

_STRIDE = 50
_TIERS = "SELECT date, code, total, tier FROM tiers ORDER BY ALL"


def rows(scratch: Path) -> Iterator[Row]:
    """On the synthetic market, and on the Tokyo files given with `--files`."""
    synthetic = harness.market_home(scratch, days=LOOKBACK_DAYS + DAYS)
    yield _compare(f"{DAYS} days of `replay`", synthetic)
    if (real := scratch / harness.REAL_HOME).is_dir():
        (real / "meigara.toml").write_bytes((synthetic / "meigara.toml").read_bytes())
        stocks = query("SELECT count(DISTINCT code) FROM prices", home=real).item()
        yield _compare(f"The same for {stocks:,} real stocks", real)


def _compare(work: str, home: Path) -> Row:
    calendar = Workspace.load(home).market("jp").calendar
    days = calendar.days(calendar.shift(LAST_DAY, 1 - DAYS), LAST_DAY)
    replayed = harness.replay(copy_of(home, "replayed"), days[0], days[-1])

    mixed, nights = copy_of(home, "night-by-night"), []
    for start in range(0, DAYS, _STRIDE):
        *before, tonight = days[start : start + _STRIDE]
        harness.replay(mixed, before[0], before[-1])
        nights.append(meigara(mixed, "run", "--market", "jp", "--direct", "--date", tonight))
    if not query(_TIERS, home=mixed).equals(query(_TIERS, home=home.with_name("replayed"))):
        raise AssertionError("The replay and the single nights gave different tiers.")

    night = pooled(nights)
    all_nights = Timing([seconds * DAYS for seconds in night.seconds], night.peak_mb)
    return Row(work, f"{DAYS} single nights", replayed, all_nights, 40)
