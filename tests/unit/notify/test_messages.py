import logging
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from tests.support.clocks import simulated_clock
from tests.support.message_sink import TOKEN, MessageSink

from meigara import clock
from meigara.errors import InputError
from meigara.notify import delivery, messages, outbox
from meigara.storage.access import MarketContext
from meigara.workspace import Workspace

THURSDAY, FRIDAY, MONDAY = date(2026, 2, 12), date(2026, 2, 13), date(2026, 2, 16)


@pytest.fixture
def other():
    with MessageSink() as opened:
        yield opened


@pytest.fixture
def context_with(home, store):
    def build(language="en", **notify):
        workspace = Workspace.load(home, {"notify": notify, "report": {"language": language}})
        return MarketContext(workspace, store, workspace.market("jp"))

    return build


@pytest.fixture
def context(context_with, sink):
    return context_with(targets={"phone": {"url": sink.url, "own": True}})


@pytest.fixture
def report(store):
    path = store.root / "reports" / "day.html"
    path.parent.mkdir()
    path.write_bytes(b"<p>report</p>")
    return path


def tell(context, day, body, kind="digest", attachment=None):
    messages.queue(context, day, kind, body, attachment)
    messages.send_pending(context.workspace, context.store)


def states(store):
    rows = store.database.rows("SELECT status, attempts FROM public_notifications")
    return [tuple(row) for row in rows]


def fail(context, cause, day=FRIDAY):
    messages.announce_failure(context.workspace, context.store, "jp", day, "ingest", cause)


def test_having_no_target_is_fine(context_with, store):
    context = context_with()
    tell(context, FRIDAY, "news")
    fail(context, "no data")
    assert states(store) == []
    assert messages.heartbeat(context.workspace) is None


def test_a_message_lives_and_dies_with_the_callers_transaction(context, store):
    with pytest.raises(RuntimeError), store.database.transaction():
        messages.queue(context, FRIDAY, "digest", "news")
        assert states(store) == [("pending", 0)]
        raise RuntimeError
    assert states(store) == []


def test_the_same_message_goes_once_and_a_changed_one_goes_again(context, sink):
    for body in ("first", "first", "second", "first"):
        tell(context, FRIDAY, body)
    assert [message.body for message in sink.received] == ["first", "second"]
    assert set(sink.titles) == {"Meigara digest: jp 2026-02-13"}


def test_a_changed_digest_replaces_one_that_has_not_gone_out(context, sink, store):
    sink.script(500)
    tell(context, FRIDAY, "first")
    tell(context, FRIDAY, "second")
    assert [message.body for message in sink.received] == ["second"]
    assert states(store) == [("failed", 1), ("sent", 1)]


def test_a_sure_failure_is_retried_for_a_week(context, sink, store):
    sink.down()
    with simulated_clock(datetime(2026, 2, 12, 9, tzinfo=UTC)) as time:
        tell(context, THURSDAY, "old")
        time.now += timedelta(days=1)
        tell(context, FRIDAY, "recent")
        time.now += timedelta(days=7)
        sink.up()
        messages.send_pending(context.workspace, store)
    assert [message.body for message in sink.received] == ["recent"]
    assert states(store) == [("failed", 2), ("sent", 2)]
    assert outbox.undelivered(store)[0].cause.endswith("given up after 7 days")


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "Delivery unknown, and not repeated: digest jp 2026-02-12 to phone."),
        (
            "ja",
            "届いたか不明の通知（再送しません）: phone 宛ての digest jp 2026-02-12。",
        ),
    ],
)
def test_what_may_have_arrived_is_told_once_and_never_repeated(context_with, sink, language, line):
    context = context_with(language, targets={"phone": {"url": sink.url, "own": True}})
    sink.script("drop")
    for day in (THURSDAY, THURSDAY, FRIDAY, FRIDAY, MONDAY):
        tell(context, day, f"{day:%a}")
    assert [message.body for message in sink.received] == ["Thu", f"Fri\n\n{line}", "Mon"]


def test_a_crash_while_sending_leaves_the_message_unknown(context, sink, store, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(delivery, "deliver", crash)
        tell(context, THURSDAY, "lost")
    tell(context, FRIDAY, "next")
    assert states(store) == [("unknown", 1), ("sent", 1)]
    assert "2026-02-12 to phone" in sink.received[0].body


def test_kinds_go_to_their_targets_and_the_report_only_to_ones_own(
    context_with, sink, other, report
):
    context = context_with(
        urls=[sink.url], targets={"club": {"url": other.url, "kinds": ["digest"]}}
    )
    sink.script("drop")
    tell(context, THURSDAY, "done already", "skipped")
    messages.queue(context, FRIDAY, "digest", "my stocks", report, "news")
    messages.send_pending(context.workspace, context.store)
    assert sink.titles == ["Meigara skipped: jp 2026-02-12", "Meigara digest: jp 2026-02-13"]
    assert sink.received[1].files == {"day.html": b"<p>report</p>"}
    assert [(message.body, message.files) for message in other.received] == [("news", {})]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_someone_else_hears_that_a_run_failed_but_not_why(context_with, sink, language):
    context, private = (
        context_with(language, targets={"club": {"url": sink.url}}),
        "1A01 cost $3.50",
    )
    for kind in ("digest", "skipped", "warning"):
        tell(context, FRIDAY, private, kind)
    fail(context, private)
    fail(replace(context, store=None), private)
    assert len(sink.received) == 5
    assert all("2026-02-13" in sent.body and "1A01" not in sent.body for sent in sink.received)


def test_a_waiting_message_does_not_follow_its_target_to_someone_else(
    context, context_with, sink, store
):
    messages.queue(context, FRIDAY, "digest", "my stocks")
    # A row as format 1 wrote it.
    store.database.execute(
        """INSERT INTO notifications (market, date, kind, target, fingerprint, body, footer,
                                      queued_at)
           VALUES ('jp', '2026-02-12', 'digest', 'phone', '', 'my stocks', '', :now)""",
        now=clock.now(),
    )
    messages.send_pending(context_with(targets={"phone": {"url": sink.url}}).workspace, store)
    assert (sink.received, outbox.due(store)) == ([], [])
    assert all("not your own" in message.cause for message in outbox.undelivered(store))


@pytest.mark.parametrize(
    ("toml", "line", "told"),
    [
        ("", "MEIGARA_EVALUATOR_BACKEND=rules", 2),
        ("", "MEIGARA_EVALUATOR__BACKEND rules", 2),
        ("", "MEIGARA_MARKETS__JP__WEIGHTS=heavy", 2),
        ("[notify]\ntimeout_seconds = -1", "", 2),
        ("[report]\nlanguag = 'ja'", "", 2),
        ("[report", "", 1),
    ],
)
def test_refused_settings_are_told_to_the_targets_that_can_be_read(home, sink, toml, line, told):
    home.mkdir()
    (home / "meigara.toml").write_text(f"{toml}\n[notify.targets.me]\nown = true", "utf-8")
    urls = f"""MEIGARA_NOTIFY__URLS='["{sink.url}"]'\nMEIGARA_NOTIFY__TARGETS__ME__URL={sink.url}"""
    (home / ".env").write_text(f"{line}\n{urls}", "utf-8")
    with pytest.raises(InputError):
        messages.load_for_run(home, "us")
    assert [title[:18] for title in sink.titles] == ["Meigara failed: us"] * told
    assert all('the step "settings"' in message.body for message in sink.received)


def test_a_deleted_report_does_not_hold_back_its_digest(context, sink, report):
    messages.queue(context, FRIDAY, "digest", "news", report)
    report.unlink()
    messages.send_pending(context.workspace, context.store)
    assert [(message.body, message.files) for message in sink.received] == [("news", {})]


def test_taking_a_dead_url_off_the_list_sends_the_next_one_nothing_twice(context_with, sink, other):
    sink.down()
    tell(context_with(urls=[sink.url, other.url]), FRIDAY, "news")
    tell(context_with(urls=[other.url]), FRIDAY, "news")
    assert len(other.received) == 1


def test_no_url_reaches_the_store_the_log_or_a_message(context_with, sink, other, store, caplog):
    caplog.set_level(logging.DEBUG)
    context = context_with(urls=[sink.url, other.url], heartbeat_url=other.heartbeat_url)
    other.down()
    fail(context, f"could not use {sink.url}")
    messages.heartbeat(context.workspace)
    assert "did not reach json-" in caplog.text
    assert "could not use" in sink.received[0].body
    dump = "".join(store.database.connection.iterdump())
    assert TOKEN not in dump + caplog.text + sink.received[0].body


def test_a_failure_names_its_step_and_cause_with_markup_inert(context, sink):
    fail(context, "HTTP 500: <b>@here</b> [pay](https://example.com) \udc8a.csv")
    (notice,) = sink.received
    assert (notice.title, notice.tone) == ("Meigara failed: jp 2026-02-13", "failure")
    assert '"ingest"' in notice.body
    assert "HTTP 500" in notice.body
    assert not any(mark in notice.body for mark in ("@", "<", "[", "://"))


def test_a_failure_that_repeats_is_told_once_and_one_that_varies_three_times(context, sink):
    for attempt in range(5):
        fail(context, "no data", THURSDAY)
        fail(context, f"request {attempt} was refused")
    assert [title[-2:] for title in sink.titles] == ["12", "13", "13", "13"]


def test_a_failure_is_told_when_the_store_cannot_be_written(context, sink, store):
    store.database.execute("PRAGMA query_only = ON")
    fail(context, "the disk is full")
    store.database.execute("PRAGMA query_only = OFF")
    messages.send_pending(context.workspace, store)
    assert sink.titles == ["Meigara failed: jp 2026-02-13"]


def test_a_failure_with_no_store_or_day_bears_the_markets_date(context, sink):
    with simulated_clock(datetime(2026, 2, 12, 20, tzinfo=UTC)):
        fail(replace(context, store=None), "file is not a database", day=None)
    assert sink.titles == ["Meigara failed: jp 2026-02-13"]


def test_a_request_is_sent_once_for_each_intent(context_with, sink):
    context = context_with(targets={"club": {"url": sink.url, "kinds": []}})
    sink.script(500, 200, "drop")
    asked = [messages.send_requested(context, FRIDAY, "club", "hi", intent=key) for key in "aaabb"]
    assert [message.status for message in asked] == ["failed", "sent", "sent", "unknown", "unknown"]
    assert sink.titles == ["Meigara requested: jp 2026-02-13"] * 2
    with pytest.raises(InputError, match="There are: club"):
        messages.send_requested(context, FRIDAY, sink.url, "hi", intent="c")


def test_the_heartbeat_is_fetched_and_its_fault_is_not_raised(context_with, sink):
    workspace = context_with(heartbeat_url=sink.heartbeat_url).workspace
    sink.script(200, 404)
    assert [messages.heartbeat(workspace).status for _ in range(2)] == ["sent", "failed"]
    assert sink.pings == [f"/{TOKEN}"]


def test_the_test_message_reports_each_target(context_with, sink):
    targets = {"good": {"url": sink.url}, "typo": {"url": "discrod://1/2"}}
    workspace = context_with(targets=targets).workspace
    outcomes = messages.send_test(workspace)
    assert (outcomes["good"].status, outcomes["typo"].status) == ("sent", "failed")
    assert messages.unusable_targets(workspace) == ["typo"]


def test_a_targets_url_can_stay_in_the_env_file(home, sink):
    home.mkdir()
    (home / "meigara.toml").write_text('[notify.targets.club]\nkinds = ["digest"]', "utf-8")
    (home / ".env").write_text(f"MEIGARA_NOTIFY__TARGETS__CLUB__URL={sink.url}", "utf-8")
    club = Workspace.load(home).settings.notify.recipients["club"]
    assert (club.url.get_secret_value(), club.kinds, club.own) == (sink.url, ("digest",), False)


@pytest.mark.parametrize(
    "notify",
    [
        {"urls": [TOKEN]},
        {"heartbeat_url": TOKEN},
        {"targets": {f"json://{TOKEN}": {"url": "json://127.0.0.1"}}},
        {"targets": {"club": {"url": f"json://{TOKEN}", "kinds": ["news"]}}},
    ],
)
def test_a_wrong_setting_is_refused_without_being_shown(home, notify):
    with pytest.raises(InputError, match="Setting notify") as refusal:
        Workspace.load(home, {"notify": notify})
    assert TOKEN not in str(refusal.value)


def test_a_refusal_is_known_as_one_even_where_logging_is_disabled(context, sink):
    sink.down()
    messages.queue(context, FRIDAY, "digest", "Quiet.")
    logging.disable(logging.CRITICAL)
    try:
        messages.send_pending(context.workspace, context.store)
        assert logging.root.manager.disable == logging.CRITICAL
    finally:
        logging.disable(logging.NOTSET)
    assert [message.status for message in outbox.due(context.store)] == ["failed"]
