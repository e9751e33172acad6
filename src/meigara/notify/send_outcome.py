"""Telling a send that surely failed from one that may have arrived.

Whether a send succeeded is what apprise returns. Its result is FAILURE alike for a refused
connection, an HTTP error and a timeout. But its services log while they handle the exception, and
urllib3 logs each response, so the logs hold the facts. They also hold the secret parts of URLs, and
so go no further than here. Both libraries' versions are bounded, and `test_delivery.py` fails if a
log or a function that is named here changes. Without its sign a failure is `unknown`: not repeated.
"""

import logging
import re
import smtplib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

_LOGGERS = ("apprise", "urllib3.connectionpool", "urllib3.connection")
# The gateway passed the request on, and does not know what came of it.
_GATEWAY_IN_THE_DARK = {502, 504, 520, 524}
# Steps of urllib3 and smtplib that end before any of the message is written.
_BEFORE_SENDING = {"connect", "starttls", "login"}
# Slack refuses with HTTP 200. apprise then logs the body, whose error is a fixed name.
_REFUSAL_IN_BODY = re.compile(
    r'Response Details:\s*b.\{\s*"ok":\s*false(?:.*?"error":\s*"([a-z_]{1,40})")?'
)
# After these, by Slack's documents, part of the request may have succeeded.
_SLACK_IN_THE_DARK = {"internal_error", "fatal_error"}
_MAIL_REFUSALS = (smtplib.SMTPResponseException, smtplib.SMTPRecipientsRefused)


@dataclass(frozen=True)
class SendOutcome:
    """How a send ended. `cause` is in our own words, and never holds any part of a URL."""

    status: Literal["sent", "failed", "unknown"]
    cause: str | None = None


@dataclass
class SendLog:
    """What was seen during one send. A failure notice is sent while `callers_error` is handled."""

    callers_error: BaseException | None
    responses: list[int] = field(default_factory=list)
    errors: list[BaseException] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    some_accepted: bool = False

    def failure(self) -> SendOutcome:
        """The outcome of a send that did not succeed. Without proof it is `unknown`."""
        others = [status for status in self.responses if not 200 <= status < 300]
        if self.some_accepted or len(self.responses) - len(others) > len(self.refusals):
            why = f" ({self.refusals[-1]})" if self.refusals else ""
            return SendOutcome("unknown", f"the service took only part of it{why}")
        signs = [*map(_of_response, others), *map(_of_error, self.errors)]
        signs += map(_of_refusal, self.refusals)
        doubts = [sign for sign in signs if sign.status == "unknown"]
        return (doubts or signs or [SendOutcome("unknown", "the service gave no reason")])[-1]

    def note(self, record: logging.LogRecord) -> None:
        match record.args:
            case (_, _, _, _, _, _, int(status), _) if record.name.startswith("urllib3"):
                self.responses.append(status)
        if record.name == "apprise":
            self.some_accepted |= record.levelno == logging.INFO and str(record.msg)[:4] == "Sent"
            is_after_200 = self.responses[-1:] == [200]
            if is_after_200 and (refusal := _REFUSAL_IN_BODY.match(str(record.msg))):
                self.refusals.append(refusal[1] or "no reason given")
            if (error := sys.exception()) and error is not self.callers_error:
                self.errors.append(error)


_present: ContextVar[SendLog | None] = ContextVar("send_log", default=None)


@contextmanager
def logging_send() -> Iterator[SendLog]:
    """Take what apprise and urllib3 log for this block, in the threads that it starts too."""
    send_log = SendLog(sys.exception())
    levels = {logger: logger.level for logger in map(logging.getLogger, _LOGGERS)}
    token, disabled_up_to = _present.set(send_log), logging.root.manager.disable
    logging.disable(logging.NOTSET)  # or a program that embeds us could blind the send_log
    for logger in levels:
        logger.addFilter(_intercept)  # stays on, for a thread that outlives its timeout
        logger.setLevel(logging.DEBUG)
    try:
        yield send_log
    finally:
        _present.reset(token)
        logging.disable(disabled_up_to)
        for logger, level in levels.items():
            logger.setLevel(level)


def _intercept(record: logging.LogRecord) -> bool:
    send_log = _present.get()
    if send_log:
        send_log.note(record)
    return send_log is None


def _of_response(status: int) -> SendOutcome:
    is_refusal = status >= 400 and status not in _GATEWAY_IN_THE_DARK
    return SendOutcome("failed" if is_refusal else "unknown", f"the service answered HTTP {status}")


def _of_refusal(name: str) -> SendOutcome:
    if name in _SLACK_IN_THE_DARK:
        return SendOutcome("unknown", f"the service answered {name}")
    return SendOutcome("failed", f"the service refused it ({name})")


def _of_error(error: BaseException) -> SendOutcome:
    chain = [error]
    while earlier := chain[-1].__context__:
        chain.append(earlier)
    steps = {frame.f_code.co_name for e in chain for frame, _ in traceback.walk_tb(e.__traceback__)}
    kind = type(chain[-1]).__name__
    if isinstance(error, _MAIL_REFUSALS):
        return SendOutcome("failed", f"the mail server refused it ({kind})")
    if steps & _BEFORE_SENDING:
        return SendOutcome("failed", f"no connection could be made ({kind})")
    return SendOutcome("unknown", f"no answer came ({kind})")
