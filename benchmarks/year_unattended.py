"""A year with nobody watching: python -m benchmarks.year_unattended [NIGHTS [STOCKS]]

Scheduled runs on the simulated clock fetch a synthetic Tokyo market from a loopback J-Quants, have
a scripted model evaluate it, and send to a loopback target. Meanwhile the machine is off for days,
data comes late, each service goes down, and runs are cut off. The faults are seeded.
"""

import logging
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.clocks import simulated_clock
from tests.support.jquants_server import KEY, JQuantsServer
from tests.support.loopback import Answer
from tests.support.markets import invent
from tests.support.unattended import copy_of, outside_world
from tests.support.views import rows

from meigara import clock
from meigara.night.health.status import read_status
from meigara.night.runner import StepError
from meigara.night.schedule.scheduled import run_scheduled
from meigara.night.schedule.timetable import Timetable
from meigara.night.verify import verify_day
from meigara.progress import progress
from meigara.rotation.tables import TIERS
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext, reading

HISTORY_DAYS, HOLIDAY_NIGHTS, MONTH = 130, 10, 20
FAULTS = {
    "none": 70,
    "machine off": 6,
    "late data": 8,
    "source down": 4,
    "model down": 3,
    "target down": 4,
    "restart": 5,
}
STEPS = ("ingest", "scores", "select", "evaluate", "report", "complete", "notify", "back up")


class PowerCut(BaseException):
    """Nothing in a run catches this, so no failure is recorded and no chore is done."""


class UnreliableJQuants(JQuantsServer):
    """It can be down, or lack a day, until a given time."""

    down_until = datetime.min.replace(tzinfo=UTC)
    late_day, late_until = "", down_until

    def answer(self, request):
        if request.at < self.down_until:
            return Answer(503)
        is_late = request.query.get("date") == self.late_day and request.at < self.late_until
        if is_late and "master" not in request.path:
            return Answer(200, {"data": []})
        return super().answer(request)


def cut_off_after(step):
    """A runner that loses power once that step is done."""

    def runner(name, work, retry):
        result = work()
        if name == step:
            raise PowerCut
        return result

    return runner


def one_night(workspace, day, fault, draw, source, outside):
    """Let the scheduler fire for `day`, with one thing wrong."""
    until = clock.now() + timedelta(hours=draw.uniform(0.5, 8))  # a run waits for five
    outside.claude.on_call = lambda call: "529" if fault == "model down" else None
    if fault == "late data":
        source.late_day, source.late_until = str(day), until
    elif fault == "source down":
        source.down_until = until
    elif fault == "target down":
        outside.sink.down()
    elif fault == "restart":
        with suppress(PowerCut):
            run_scheduled(workspace, "jp", cut_off_after(draw.choice(STEPS)))
        clock.sleep(600)
    with suppress(StepError):
        run_scheduled(workspace, "jp")
    if fault == "target down":
        outside.sink.up()


def seconds_to_open(workspace):
    """Open the store, and read the latest day's scores and tiers."""
    start = time.process_time()
    with reading(workspace) as store:
        day = store.daily.latest_day(QUANT_SCORES, "jp")
        store.daily.read(QUANT_SCORES, "jp", day)
        store.daily.read(TIERS, "jp", day, part="model")
    return time.process_time() - start


def size(*paths):
    """The files at or under some paths, counted and weighed."""
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB in {len(files)} files"


def account(workspace, after_a_month, days, outside):
    """Check the year, and print its figures."""
    kinds = dict(rows(workspace, "SELECT date, kind FROM runs WHERE status = 'completed'"))
    assert sorted(kinds) == days, f"unprocessed: {sorted(set(days) - set(kinds))}"
    with reading(workspace) as store:
        context = MarketContext(workspace, store, workspace.market("jp"))
        failed = [(day, c) for day in days for c in verify_day(context, day) if not c.passed]
        problems = read_status(workspace, store).problems
    assert not failed, failed
    digests = [message.title.split()[-1] for message in outside.sink.of_kind("digest")]
    unsent = rows(workspace, "SELECT date, cause FROM notifications WHERE status != 'sent'")
    assert digests == [str(day) for day in days if kinds[day] == "night"], unsent
    ((counted,),) = rows(workspace, "SELECT sum(cost_usd) FROM llm_calls")
    assert counted >= outside.claude.billed_usd - 1e-6

    data, backups = workspace.data_dir, workspace.home / "backups"
    pairs = [(seconds_to_open(workspace), seconds_to_open(after_a_month)) for _ in range(31)]
    messages = Counter(title.split()[1].rstrip(":") for title in outside.sink.titles)
    print(f"Trading days, all completed and verified: {len(days)} {dict(Counter(kinds.values()))}")
    print(f"Messages, no digest twice: {dict(messages)}")
    print(f"Evaluations: {rows(workspace, 'SELECT count(*) FROM evaluations')[0][0]}")
    print(f"Problems in `status` at the end: {[problem.kind for problem in problems]}")
    print(f"Store: {size(data)}")
    for part in ("meigara.sqlite3", "parquet", "reports"):
        print(f"  {part}: {size(data / part)}")
    print(f"Backups: {size(backups)}\n  archives: {size(*backups.glob('*.zip'))}")
    print(f"Opening, over that after a month: {statistics.median(a / b for a, b in pairs):.2f}")


def main(scratch, nights=250, stocks=100):
    """Live through the nights. The first and the last go well, so that the count is exact."""
    draw, market = random.Random(0), invent(stocks=stocks, days=HISTORY_DAYS + nights)
    days = list(market.days[-nights:])
    faults = ["none", *draw.choices(list(FAULTS), list(FAULTS.values()), k=nights - 2), "none"]
    faults[nights // 2 : nights // 2 + HOLIDAY_NIGHTS] = ["machine off"] * HOLIDAY_NIGHTS
    print(f"{nights} nights of {stocks} stocks. Faults: {dict(Counter(faults))}")
    with (
        outside_world() as outside,
        UnreliableJQuants(market.days[0]) as source,
        simulated_clock(source.down_until) as simulated,
        progress("Nights", nights) as advance,
    ):
        source.serve(market)
        settings = 'markets.jp.source = "jquants"', f'sources.jquants.base_url = "{source.url}/v2"'
        workspace = outside.workspace(scratch / "year", *settings, 'sources.jquants.plan = "light"')
        with (workspace.home / ".env").open("a", encoding="utf-8") as secrets:
            secrets.write(f"JQUANTS_API_KEY={KEY}\n")
        for day, fault in zip(days, faults, strict=True):
            simulated.now = Timetable.of(workspace, "jp").due_at(day)
            if fault != "machine off":
                one_night(workspace, day, fault, draw, source, outside)
            if day == days[MONTH]:
                after_a_month = copy_of(workspace, scratch / "month")
            advance(1)
        account(workspace, after_a_month, days, outside)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *map(int, sys.argv[1:]))
