"""The Messages API, directly or in batches."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import AnyHttpUrl

from meigara.deadline import within
from meigara.evaluation.backends import _faults, _wire
from meigara.evaluation.messages import (
    Blocks,
    Fault,
    FaultKind,
    Reply,
    Request,
    UnavailableError,
    Usage,
)
from meigara.workspace import Workspace

if TYPE_CHECKING:
    import anthropic

_Result = TypeVar("_Result")
_SERVICE = "https://api.anthropic.com"
_MENDS: dict[FaultKind, str] = {
    "bad_key": "Check ANTHROPIC_API_KEY.",
    "no_workspace": "Put the id of the key's workspace in .env, as ANTHROPIC_WORKSPACE_ID.",
}
_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


def connect(workspace: Workspace) -> "MessagesApi":
    """Use the workspace's key, and never a login that the SDK might find on disk."""
    key = workspace.secret("ANTHROPIC_API_KEY")
    if not key:
        raise UnavailableError(
            "no_key",
            "ANTHROPIC_API_KEY is not set. Put it in the workspace's .env, "
            'or set evaluator.backend = "rules".',
        )
    _faults.require_printable("bad_key", "ANTHROPIC_API_KEY", key)
    workspace_id = workspace.secret("ANTHROPIC_WORKSPACE_ID") or ""
    _faults.require_printable("no_workspace", "ANTHROPIC_WORKSPACE_ID", workspace_id)
    address = workspace.secret("ANTHROPIC_BASE_URL") or _SERVICE
    try:
        address = str(AnyHttpUrl(address))
    except ValueError:
        raise UnavailableError(
            "bad_address", "ANTHROPIC_BASE_URL is not an https:// address. Mend or unset it."
        ) from None
    return MessagesApi(key, workspace_id, address, workspace.settings.evaluator.timeout_seconds)


class MessagesApi:
    """The `anthropic` backend. The SDK takes seconds to import, so that waits for a request."""

    name = "anthropic"
    reserve_factor = 1.0

    def __init__(self, key: str, workspace_id: str, address: str, timeout_seconds: float) -> None:
        self._key, self._address, self._timeout_seconds = key, address, timeout_seconds
        self._headers = {"anthropic-workspace-id": workspace_id} if workspace_id else {}

    def send(self, request: Request, reserved_usd: float) -> Reply:
        return self.exchange(_wire.parameters(request))[0]

    def exchange(self, body: dict[str, Any]) -> tuple[Reply, Blocks]:
        """The reply to one body, and its blocks as they came."""
        import anthropic

        messages = self._client.messages.with_raw_response
        try:
            response = self._in_time(lambda: messages.create(**body).http_response)
        except (anthropic.APIError, TimeoutError) as error:
            return _failure(error), []
        reply = _wire.read_message(response.read(), response.headers.get("request-id"))
        return reply, [] if reply.fault else response.json()["content"]

    def submit(self, requests: Mapping[str, Request]) -> str | Reply:
        import anthropic

        entries: list[Any] = [
            {"custom_id": key, "params": _wire.parameters(each)} for key, each in requests.items()
        ]
        try:
            batch = self._in_time(lambda: self._client.messages.batches.create(requests=entries))
        except (anthropic.APIError, TimeoutError) as error:
            return _failure(error)
        except ValueError:
            return Reply(None, _faults.JUNK)
        batch_id = getattr(batch, "id", None)
        return batch_id if batch_id and isinstance(batch_id, str) else Reply(None, _faults.JUNK)

    def collect(self, batch_id: str) -> Mapping[str, Reply] | None:
        import anthropic
        import httpx2

        batches = self._client.messages.batches

        def replies() -> Mapping[str, Reply] | None:
            if getattr(batches.retrieve(batch_id), "processing_status", None) != "ended":
                return None
            return {entry.custom_id: _batch_reply(entry) for entry in batches.results(batch_id)}

        try:
            return self._in_time(replies)
        except anthropic.NotFoundError:
            return {}
        except (
            anthropic.AnthropicError,
            httpx2.HTTPError,
            TimeoutError,
            ValueError,
            AttributeError,
        ):
            # The results are paid for and stay on the server, so a bad read is tried again later.
            return None

    def batches_of(self, size: int, since: datetime) -> list[str] | None:
        import anthropic

        def ids() -> list[str] | None:
            newest_first = self._client.messages.batches.list(limit=100)
            if not isinstance(newest_first.data, list):
                return None
            recent = takewhile(lambda batch: batch.created_at >= since, newest_first)
            return [each.id for each in recent if sum(dict(each.request_counts).values()) == size]

        try:
            return self._in_time(ids)
        except (anthropic.AnthropicError, TimeoutError, ValueError, AttributeError, TypeError):
            return None

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def _in_time(self, call: Callable[[], _Result]) -> _Result:
        return within(self._timeout_seconds, call)

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        import anthropic

        connect_seconds = min(_wire.CONNECT_SECONDS, self._timeout_seconds / 2)
        return anthropic.Anthropic(
            api_key=self._key,
            base_url=self._address,
            default_headers=self._headers,
            timeout=anthropic.Timeout(self._timeout_seconds, connect=connect_seconds),
            # The SDK's own retries would go past the ledger.
            max_retries=0,
            open_telemetry=False,
        )


def _failure(error: "anthropic.APIError | TimeoutError") -> Reply:
    import anthropic

    if not isinstance(error, anthropic.APIStatusError):
        return _faults.unanswered(error)
    reply = _refusal(error.status_code, error.error_code, error.api_message, error.response.headers)
    return replace(reply, request_id=error.request_id)


def _refusal(
    status: int, code: object, said: object, headers: Mapping[str, str] | None = None
) -> Reply:
    kind = _faults.fault_kind(status, str(code), str(said))
    # A workspace that the key may not use is said not to exist.
    if status == 404 and "workspace" in str(said).lower():
        kind = "no_workspace"
    return _faults.refused(kind, status, said, _MENDS, headers)


def _batch_reply(entry: Any) -> Reply:
    result = entry.result
    if result.type == "succeeded":
        return _wire.read_message(result.message.to_json(warnings=False))
    if result.type == "errored":
        error = result.error.error
        return _refusal(_STATUS_OF_ERROR.get(error.type, 500), None, error.message)
    return Reply(Usage(), Fault("batch_lost", f"Its request in the batch was {result.type}."))
