"""A run that dies at any commit loses no evaluation, and pays twice only for what was in flight."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import pytest
from tests.support.messages_server import BATCHES, MessagesServer
from tests.support.model_rig import DAY, rig_in

from meigara.evaluation.requests import dispatch
from meigara.storage.database import Database


class Killed(BaseException):
    pass


@contextmanager
def dying(at, *, once_written):
    """Die at the `at`-th commit. As after a real kill, no handler can then write anything."""
    execute, commits = Database.execute, 0

    def mortal(database, statement, **parameters):
        nonlocal commits
        is_outside = not database.connection.in_transaction
        if commits >= at and statement.startswith(("BEGIN", "UPDATE", "DELETE")):
            raise Killed
        is_commit = statement == "COMMIT" or (is_outside and statement.startswith("DELETE"))
        commits += is_commit
        if not (is_commit and commits == at):
            return execute(database, statement, **parameters)
        if once_written:
            execute(database, statement, **parameters)
        raise Killed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "execute", mortal)
        yield


@pytest.fixture
def killed_rigs(rig, tmp_path, tmp_path_factory):
    """For each commit of an evaluation step, a workspace that died there and was run again."""

    def each(stocks, settings, once_written):
        for at in count(1):
            with MessagesServer() as claude:
                own = rig_in(tmp_path / str(at), tmp_path_factory.getbasetemp(), claude, rig.time)
                own.choose(stocks)
                own.settings |= settings
                try:
                    with dying(at, once_written=once_written):
                        own.evaluate()
                except Killed:
                    own.collect()
                    own.evaluate()
                    yield own
                else:
                    assert at > 6
                    return

    return each


def test_wherever_it_dies_only_the_request_in_flight_is_paid_twice(killed_rigs):
    for rig in killed_rigs(1, {}, once_written=False):
        unsettled = rig.column("SELECT count(*) FROM llm_calls WHERE status = 'reserved'")[0]
        assert rig.fates == ["evaluated"]
        assert rig.column("SELECT count(*) FROM extractions") == [1]
        assert len(rig.claude.calls) == 3 + unsettled <= 4
        assert rig.spent >= rig.claude.billed_usd - 1e-9


@pytest.mark.parametrize("once_written", [False, True])
def test_wherever_it_dies_a_batch_is_never_submitted_twice(killed_rigs, once_written):
    settings = {"batch": {"enabled": True, "poll_seconds": 400}, "search": {"max_searches": 0}}
    for rig in killed_rigs(2, settings | {"concurrency": 1}, once_written):
        assert len([each for each in rig.claude.requests if each.target == BATCHES]) <= 1
        assert len(rig.claude.sent("scorer")) == 2
        assert rig.fates == ["evaluated"] * 2
        assert rig.column("SELECT count(*) FROM extractions") == [2]
        assert rig.sql("SELECT * FROM open_batches") == []
        scoring = rig.column("SELECT total(cost_usd) FROM llm_calls WHERE role = 'scorer'")[0]
        assert scoring == pytest.approx(sum(call.usd for call in rig.claude.sent("scorer")))


def test_after_a_real_kill_the_unsettled_reservations_count_against_the_cap(rig):
    (rig.home / "meigara.toml").write_text("evaluator.budget.daily_usd = 0.5", encoding="utf-8")
    command = ["-m", "meigara", "--home", rig.home, "run", "--direct", "--date", str(DAY)]

    def kill_with_three_in_flight(call):
        if len(rig.claude.sent("scorer")) == 4:
            child.kill()
            child.wait()
        return "timeout" if len(rig.claude.sent("scorer")) > 1 else None

    rig.claude.on_call, rig.claude.hang = kill_with_three_in_flight, 10
    with subprocess.Popen([sys.executable, *command]) as child:
        child.wait(120)
    unsettled = rig.column("SELECT cost_usd FROM llm_calls WHERE status = 'reserved'")
    assert len(unsettled) >= 3
    assert min(unsettled) > 0.08

    rig.claude.on_call = lambda call: None
    rig.evaluate()

    assert rig.claude.billed_usd < rig.spent <= 0.5
    assert rig.fates[0] == "evaluated"
    assert len(rig.claude.sent("scorer", rig.claude.calls[0].code)) == 1
    assert rig.fates.count("evaluated") <= 2


def test_replies_in_flight_are_kept_when_the_run_is_interrupted(rig, monkeypatch, caplog):
    rig.choose(4)
    rig.settings["search"] = {"max_searches": 0}
    wait, waits = dispatch.wait, count(1)

    def interrupted(*arguments, **keywords):
        if next(waits) == 3:
            signal.raise_signal(signal.SIGINT)
        return wait(*arguments, **keywords)

    monkeypatch.setattr(dispatch, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rig.evaluate()

    assert rig.fates == ["evaluated"] * 4
    assert len(rig.claude.sent("extractor")) == 1
    assert "a second Ctrl-C would lose them" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_stop_has_nothing_paid_twice_however_often_it_comes(rig, name):
    rig.choose(4)
    rig.settings["search"] = {"max_searches": 0}
    command = ["-m", "meigara", "--home", rig.home, "run", "--direct", "--date", str(DAY)]

    def stop_with_three_in_flight(call):
        for _ in range(2 * (len(rig.claude.sent("scorer")) == 4)):
            child.send_signal(getattr(signal, name))
            time.sleep(0.1)

    rig.claude.on_call, rig.claude.delay = stop_with_three_in_flight, 0.2
    with subprocess.Popen([sys.executable, *command]) as child:
        assert child.wait(120) == -getattr(signal, name)
    assert rig.fates == ["evaluated"] * 4

    rig.claude.on_call, rig.claude.delay = lambda call: None, 0
    rig.evaluate()
    assert len(rig.claude.calls) == 8
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
