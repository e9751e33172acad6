"""What a failed request means for the night, whichever service it went to."""

import math
import re
from collections.abc import Mapping

from meigara.evaluation.messages import Fault, FaultKind, Reply, UnavailableError, Usage
from meigara.evaluation.roles.forms import one_line

JUNK = Fault("junk", "The service's answer was not a whole message.")
_TIMED_OUT = Fault("timeout", "No whole reply came within evaluator.timeout_seconds.")
# Each service has words of its own for these, under statuses that also mean other things.
_WORDS: dict[FaultKind, str] = {
    "usage_limit": r"spend_limit|usage limit",
    "no_credit": r"credit balance|insufficient_quota",
    "no_workspace": r"anthropic-workspace-id",
    "too_long": r"prompt is too long|context[ _](?:length|size|window|overflow)",
}
LARGER_CONTEXT = "Give the model a larger context, or choose another."
_MENDS: dict[FaultKind, str] = {
    "no_credit": "Add credit to the account.",
    "usage_limit": "Raise the account's limit, or wait for it to reset.",
    "too_long": LARGER_CONTEXT,
}


def fault_kind(status: int, error_code: str, message: str) -> FaultKind:
    """What an error status means, with the words that came with it."""
    for kind, words in _WORDS.items():
        if re.search(words, f"{error_code} {message}", re.IGNORECASE):
            return kind
    if status == 402:
        return "no_credit"
    if status in (401, 403):
        return "bad_key"
    if status == 413:
        return "too_long"
    if status == 429:
        return "rate_limit"
    if status in (408, 504):
        return "timeout"
    return "server_error" if status >= 500 or status == 409 else "rejected"


def refused(
    kind: FaultKind,
    status: int,
    said: object,
    mends: Mapping[FaultKind, str],
    headers: Mapping[str, str] | None = None,
) -> Reply:
    """An error status as a reply. It is free, unless the service gave up waiting for its model."""
    words = one_line(str(said or "no reason given")).rstrip(".")
    message = f"The service answered {status}: {words}. {(_MENDS | dict(mends)).get(kind, '')}"
    fault = Fault(kind, message.strip(), _seconds((headers or {}).get("retry-after")))
    return Reply(None if kind == "timeout" else Usage(), fault)


def unanswered(error: Exception) -> Reply:
    """A request that brought no status. Unsent, it is free. Cut off, it may have been billed."""
    import httpx2

    cause = error.__cause__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Reply(Usage(), Fault("connection", "The service could not be reached."))
    if isinstance(error, TimeoutError) or isinstance(cause, httpx2.TimeoutException):
        return Reply(None, _TIMED_OUT)
    return Reply(None, Fault("connection", "The connection broke before the reply was whole."))


def require_printable(cause: str, name: str, value: str) -> None:
    """Refuse a variable that no HTTP header could hold."""
    if not (value.isascii() and value.isprintable()):
        message = f"{name} has full-width or hidden characters. Paste it again."
        raise UnavailableError(cause, message)


def _seconds(header: str | None) -> float | None:
    try:
        seconds = float(header or "")
    except ValueError:
        return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
