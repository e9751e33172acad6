"""The outbox: a message is stored with the work that it reports, and sent afterwards.

What surely failed is tried again by later runs. What may have arrived is never repeated; the next
digest speaks of it instead. A target that is not the user's own never gets the user's text.
"""

import hashlib
import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from meigara import clock
from meigara.errors import InputError, StoreError
from meigara.evaluation.own_rubric import load_rubric
from meigara.notify import delivery, outbox
from meigara.notify.outbox import Letter, Notification
from meigara.notify.send_outcome import SendOutcome
from meigara.render.escaping import for_chat, shortened
from meigara.render.wording import Wording
from meigara.settings import settings_for_notice
from meigara.settings.markets import MarketId
from meigara.settings.notify import Kind, Target
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note
from meigara.storage.store import Store
from meigara.workspace import Workspace

log = logging.getLogger(__name__)

_TONES = {"failed": "failure", "warning": "warning"}
# A cause can differ each time by a request's id alone, and a scheduler may try every few minutes.
_MOST_NOTICES_A_DAY = 3
_MOST_UNKNOWN_NAMED = 2
_LONGEST_CAUSE = 600


def queue(
    context: MarketContext,
    day: date,
    kind: Kind,
    body: str,
    attachment: Path | None = None,
    shared: str | None = None,
) -> None:
    """Store a message for each target that takes its kind, in the caller's transaction.

    A target never gets the same kind, market, date and body twice. A changed digest takes the
    place of one for the same day that has not gone out. Targets that are not the user's own get
    `shared`, or else one fixed sentence for the kind.
    """
    with context.store.database.transaction():
        for letter in _letters(
            context.workspace, context.market.id, day, kind, body, attachment, shared
        ):
            if kind == "digest":
                _queue_digest(context, letter)
            else:
                _queue_notice(context.store, letter)


def queue_worded(
    context: MarketContext, day: date, kind: Kind, key: str, notes: Iterable[Note]
) -> None:
    """Queue a notice in the reader's language: the sentence under `key`, then the notes."""
    words = _wording(context.workspace, context.market.id)
    said = (words(f"note.{note.kind}", **note.figures) for note in notes)
    queue(context, day, kind, words.joined(words(f"messages.{key}", day=day), *said))


def send_pending(workspace: Workspace, store: Store) -> None:
    """Try each due message once, oldest first. No target's fault is raised or stops the others."""
    settings = workspace.settings.notify
    oldest = clock.now() - timedelta(days=settings.give_up_after_days)
    for message in outbox.due(store):
        if message.queued_at < oldest:
            outbox.withdraw(store, message, f"given up after {settings.give_up_after_days} days")
        elif message.target in settings.recipients:
            _attempt(workspace, store, message)


def announce_failure(
    workspace: Workspace,
    store: Store | None,
    market_id: MarketId,
    day: date | None,
    step: str,
    cause: str,
) -> None:
    """Tell of a failed run: its step and its cause."""
    day = day or workspace.market(market_id).calendar.local_date(clock.now())
    cause = shortened(workspace.redact(cause), _LONGEST_CAUSE)
    body = _wording(workspace, market_id)("messages.failure", step=step, cause=cause)
    if store:
        with suppress(StoreError):
            send_pending(workspace, store)
    announce(workspace, store, market_id, day, "failed", body)


def load_for_run(home: Path | str, market_id: MarketId | None = None) -> Workspace:
    """The workspace. If its settings or rubric are refused, the targets still known are told."""
    try:
        workspace = Workspace.load(home)
        load_rubric(workspace.home)
        return workspace
    except InputError as refusal:
        folder = Path(home).expanduser().resolve()
        if settings := settings_for_notice(folder):
            workspace = Workspace(folder, settings)
            announce_failure(workspace, None, market_id or "jp", None, "settings", str(refusal))
        raise


def announce(
    workspace: Workspace, store: Store | None, market_id: MarketId, day: date, kind: Kind, body: str
) -> None:
    """Send a notice now, through the outbox if the store still works and directly if not."""
    for letter in _letters(workspace, market_id, day, kind, body):
        if not (store and _sent_on_record(workspace, store, letter)):
            _deliver(workspace, letter)


def send_requested(
    context: MarketContext,
    day: date,
    label: str,
    body: str,
    *,
    intent: str,
    attachment: Path | None = None,
) -> Notification:
    """Send to one target now, whatever kinds it takes, and return what is known of the message.

    An `intent` that was already sent, or may have been, is only looked up. The caller answers for
    `body` being fit for that target.
    """
    recipients = context.settings.notify.recipients
    if label not in recipients:
        raise InputError(f"No target has that label. There are: {', '.join(recipients) or 'none'}.")
    target, text = recipients[label], _inert(context.workspace, body)
    file = _attached(context.workspace, target, attachment)
    letter = Letter(
        context.market.id, day, "requested", label, _fingerprint(intent), text, "", file, target.own
    )
    message = outbox.add(context.store, letter) or outbox.find(context.store, letter)
    assert message
    if message.is_due:
        _attempt(context.workspace, context.store, message)
    return outbox.find(context.store, letter) or message


def heartbeat(workspace: Workspace) -> SendOutcome | None:
    """Tell the outside monitor, if one is set, that a run ended well. A fault is only logged."""
    settings = workspace.settings.notify
    if not settings.heartbeat_url:
        return None
    outcome = delivery.ping(settings.heartbeat_url, settings.timeout_seconds)
    if outcome.cause:
        log.warning("The heartbeat failed: %s. Check notify.heartbeat_url.", outcome.cause)
    return outcome


def unusable_targets(workspace: Workspace) -> list[str]:
    """The labels whose URL apprise cannot use. Nothing is sent."""
    recipients = workspace.settings.notify.recipients
    return [label for label, target in recipients.items() if not delivery.is_usable(target.url)]


def send_test(
    workspace: Workspace, labels: Collection[str] | None = None
) -> dict[str, SendOutcome]:
    """Send a test message to some targets, or all, past the outbox. Returns each outcome."""
    settings, words = workspace.settings.notify, _wording(workspace, "jp")
    return {
        label: delivery.deliver(
            target.url,
            delivery.Message("Meigara test", words("messages.test", target=label)),
            settings.timeout_seconds,
        )
        for label, target in settings.recipients.items()
        if labels is None or label in labels
    }


def _letters(
    workspace: Workspace,
    market: MarketId,
    day: date,
    kind: Kind,
    body: str,
    attachment: Path | None = None,
    shared: str | None = None,
) -> Iterator[Letter]:
    # The digest arrives escaped, line by line as it was laid out.
    body = workspace.redact(body) if kind == "digest" else _inert(workspace, body)
    shared = shared or _wording(workspace, market)(f"shared.{kind}", day=day)
    for label, target in workspace.settings.notify.recipients.items():
        if kind in target.kinds:
            text, file = body if target.own else shared, _attached(workspace, target, attachment)
            yield Letter(market, day, kind, label, _fingerprint(text), text, "", file, target.own)


def _queue_notice(store: Store, letter: Letter) -> Notification | None:
    is_flood = len(outbox.alike(store, letter)) >= _MOST_NOTICES_A_DAY
    return None if is_flood else outbox.add(store, letter)


def _queue_digest(context: MarketContext, letter: Letter) -> None:
    store, digest = context.store, f"{letter.market} {letter.date}"
    earlier = outbox.alike(store, letter)
    unknown = outbox.unknown_to_mention(store, digest)
    unknown = [each for each in unknown if letter.is_private or each.target == letter.target]
    footer = _unknown_line(_wording(context.workspace, context.market.id), unknown)
    if outbox.add(store, replace(letter, footer=footer)):
        for message in earlier:
            outbox.withdraw(store, message, "replaced by a newer digest")
        for message in unknown:
            outbox.mark_mentioned(store, message, digest)


def _unknown_line(words: Wording, unknown: list[Notification]) -> str:
    named = [
        words("messages.named", kind=m.kind, market=m.market, day=m.date, target=m.target)
        for m in unknown[-_MOST_UNKNOWN_NAMED:]
    ]
    if more := len(unknown) - len(named):
        named.append(words("messages.more", count=more))
    return words("messages.unknown", messages=words.listed(*named)) if unknown else ""


def _attempt(workspace: Workspace, store: Store, message: Notification) -> None:
    target = workspace.settings.notify.recipients[message.target]
    if message.is_private and not target.own:
        return outbox.withdraw(store, message, "it is private, and the target is not your own")
    # From `begin_attempt` on, a crash leaves the message unknown. So the slow part comes first.
    delivery.load_service(target.url)
    outbox.begin_attempt(store, message)
    outcome = _deliver(workspace, message)
    outbox.settle(store, message, outcome.status, outcome.cause)


def _sent_on_record(workspace: Workspace, store: Store, letter: Letter) -> bool:
    """Queue and try a notice. False if the store took no record, so that nothing was sent."""
    try:
        # One commit, or a store that failed in between would send the notice again later.
        with store.database.transaction():
            if message := _queue_notice(store, letter):
                outbox.begin_attempt(store, message)
    except StoreError:
        return False
    if message:
        outcome = _deliver(workspace, message)
        with suppress(StoreError):
            outbox.settle(store, message, outcome.status, outcome.cause)
    return True


def _deliver(workspace: Workspace, letter: Letter) -> SendOutcome:
    settings = workspace.settings.notify
    title = f"Meigara {letter.kind}: {letter.market} {letter.date}"
    message = delivery.Message(
        title=title,
        body=letter.body,
        footer=letter.footer,
        attachment=workspace.data_dir / letter.attachment if letter.attachment else None,
        tone=_TONES.get(letter.kind, "info"),
    )
    url = settings.recipients[letter.target].url
    outcome = delivery.deliver(url, message, settings.timeout_seconds)
    if outcome.cause:
        fate = "did not reach" if outcome.status == "failed" else "may not have reached"
        log.warning('"%s" %s %s: %s.', title, fate, letter.target, outcome.cause)
    else:
        log.info('"%s" was sent to %s.', title, letter.target)
    return outcome


def _attached(workspace: Workspace, target: Target, file: Path | None) -> str | None:
    if file and target.own and workspace.settings.notify.attach_report:
        return (workspace.data_dir / file).relative_to(workspace.data_dir).as_posix()
    return None


def _inert(workspace: Workspace, text: str) -> str:
    # A file name in another encoding reaches error texts as surrogates, which nothing can store.
    text = text.encode(errors="replace").decode()
    return "\n".join(map(for_chat, workspace.redact(text).splitlines()))


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _wording(workspace: Workspace, market: MarketId) -> Wording:
    return Wording(workspace.settings.report.language, workspace.market(market).currency)
