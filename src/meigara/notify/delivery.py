"""Handing one message to one service, through apprise."""

from __future__ import annotations

from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from pydantic import SecretStr

from meigara.deadline import within
from meigara.notify.send_outcome import SendOutcome, logging_send

if TYPE_CHECKING:
    from apprise import AttachBase, NotifyBase

_NO_MENTIONS = str.maketrans("@<", "＠＜")
# Answers that may be about the attached file alone.
_FILE_REFUSALS = {400, 413, 415, 422}
# A send can be several requests: a login, the text, a file.
_TIMEOUTS_PER_SEND = 4
# Room for what apprise puts around a title that has to share the body's limit.
_TITLE_MARKUP = 20


@dataclass(frozen=True)
class Message:
    """Plain text. `footer` survives when `body` is shortened. `tone` colours it, where shown."""

    title: str
    body: str
    footer: str = ""
    attachment: Path | None = None
    tone: str = "info"


def is_usable(url: SecretStr) -> bool:
    """Whether apprise knows the service, and finds all that it needs in the URL."""
    return _service(url) is not None


def load_service(url: SecretStr) -> None:
    """Import apprise and its services, which takes far longer than a send."""
    _service(url)


def deliver(url: SecretStr, message: Message, timeout_seconds: float) -> SendOutcome:
    """Try once. If the service refuses the message with its file, try it without."""
    from apprise import Apprise, AppriseResultStatus

    service = _service(url)
    if service is None:
        return SendOutcome("failed", "apprise cannot use its URL")
    if "rto=" not in url.get_secret_value():
        service.socket_read_timeout = timeout_seconds
    file = _attachment(message.attachment) if service.attachment_support else None
    send = partial(
        Apprise(service).notify,
        title=message.title,
        body=fitted(service, message),
        body_format="text",
        notify_type=message.tone,
        attach=file,
    )
    with logging_send() as send_log:
        try:
            seconds = _TIMEOUTS_PER_SEND * timeout_seconds
            status = within(seconds, partial(copy_context().run, send)).status
        except TimeoutError:
            status = AppriseResultStatus.TIMEOUT
    if status == AppriseResultStatus.SUCCESS:
        return SendOutcome("sent")
    if status == AppriseResultStatus.TIMEOUT:
        return SendOutcome("unknown", "no answer came in time")
    outcome = send_log.failure()
    if file and outcome.status == "failed" and _FILE_REFUSALS.intersection(send_log.responses):
        return deliver(url, replace(message, attachment=None), timeout_seconds)
    return outcome


def fitted(service: NotifyBase, message: Message) -> str:
    """The body, cut to the service's limit unless its URL asks for splitting, and the footer."""
    from apprise.conversion import convert_between

    shown_as = service.resolve_format("text")

    def text(body: str) -> str:
        return "\n\n".join(filter(None, (body, message.footer))).translate(_NO_MENTIONS)

    def is_too_long(body: str) -> bool:
        converted = convert_between("text", shown_as, text(body))  # type: ignore[no-untyped-call]
        return len(converted) + len(message.title) + _TITLE_MARKUP > service.body_maxlen

    if service.overflow_mode == "split" or not is_too_long(message.body):
        return text(message.body)
    kept = message.body[: service.body_maxlen]
    while kept and is_too_long(f"{kept}\n…"):
        # Whole lines go first: half a line could show half a figure.
        kept = kept.rpartition("\n")[0] or kept[: len(kept) * 9 // 10]
    return text(f"{kept}\n…")


def ping(url: SecretStr, timeout_seconds: float) -> SendOutcome:
    """Fetch a web address. Unlike httpx, urllib does not log it."""
    try:
        request = Request(url.get_secret_value(), headers={"User-Agent": "meigara"})
        within(timeout_seconds, lambda: urlopen(request, timeout=timeout_seconds).close())
    except HTTPError as error:
        return SendOutcome("failed", f"the monitor answered HTTP {error.code}")
    except (OSError, HTTPException, ValueError) as error:
        return SendOutcome("failed", f"the monitor was not reached ({type(error).__name__})")
    return SendOutcome("sent")


def _attachment(path: Path | None) -> AttachBase | None:
    """A file that is gone or unreadable does not hold back its message."""
    from apprise.attachment.memory import AttachMemory

    with suppress(OSError):
        if path:
            return AttachMemory(path.read_bytes(), path.name, "text/html")  # type: ignore[no-untyped-call]
    return None


def _service(url: SecretStr) -> NotifyBase | None:
    from apprise import Apprise, AppriseAsset, OverflowMode

    # Without this, messages would be signed Apprise and show its pictures. And its own deadline
    # would leave a late send on a thread that keeps the program from exiting.
    asset = AppriseAsset(
        app_id="Meigara",
        app_desc="Meigara",
        image_url_mask="",
        image_url_logo="",
        service_timeout=0,
    )
    with logging_send():
        try:
            service = Apprise.instantiate(url.get_secret_value(), asset)
        except Exception:  # each service parses its own URLs, and fails in its own way
            return None
    if service is not None:
        # Its own retries repeat what may have arrived, and `optional` calls a failure a success.
        service.retry, service.optional = 0, False
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.TRUNCATE
    return service
