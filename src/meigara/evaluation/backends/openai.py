"""Any Chat Completions server, on this machine or hosted."""

from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pydantic import AnyHttpUrl

from meigara.deadline import within
from meigara.evaluation.backends import _chat, _faults, _wire
from meigara.evaluation.messages import FaultKind, Reply, Request, UnavailableError
from meigara.extras import how_to_install
from meigara.settings.evaluator import is_loopback
from meigara.workspace import Workspace

if TYPE_CHECKING:
    import openai

_SERVICE = "https://api.openai.com/v1"
# These refuse `max_tokens` for a model that thinks. Most others know no other name for the limit.
_OPENAI_HOSTS = (".openai.com", ".azure.com")
_MENDS: dict[FaultKind, str] = {
    "bad_key": "Check OPENAI_API_KEY.",
    "no_model": "Check evaluator.model, and that OPENAI_BASE_URL has its path, such as /v1.",
}


def connect(workspace: Workspace) -> "ChatCompletions":
    """Use the workspace's address and key. A server on this machine needs no key."""
    if find_spec("openai") is None:
        raise UnavailableError("no_extra", how_to_install("openai"))
    try:
        address = AnyHttpUrl(workspace.secret("OPENAI_BASE_URL") or _SERVICE)
    except ValueError:
        raise UnavailableError(
            "bad_openai_address",
            "OPENAI_BASE_URL is not an address such as http://127.0.0.1:8080/v1. Mend it.",
        ) from None
    key = workspace.secret("OPENAI_API_KEY")
    if not key and not is_loopback(str(address)):
        raise UnavailableError(
            "no_openai_key",
            "OPENAI_API_KEY is not set. Put it in the workspace's .env, "
            "or set OPENAI_BASE_URL to a server on this machine.",
        )
    _faults.require_printable("bad_key", "OPENAI_API_KEY", key or "")
    return ChatCompletions(key or "none", address, workspace.settings.evaluator.timeout_seconds)


class ChatCompletions:
    """The `openai` backend. It has no search tool and no batches."""

    name = "openai"
    reserve_factor = 1.0

    def __init__(self, key: str, address: AnyHttpUrl, timeout_seconds: float) -> None:
        self._key, self._address, self._timeout_seconds = key, str(address), timeout_seconds
        is_openai = (address.host or "").endswith(_OPENAI_HOSTS)
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"

    def send(self, request: Request, reserved_usd: float) -> Reply:
        import openai

        body = _chat.parameters(request, self._limit_name)
        completions = self._client.chat.completions.with_raw_response
        try:
            response = within(
                self._timeout_seconds, lambda: completions.create(**body).http_response
            )
        except openai.APIStatusError as error:
            return _refusal(error)
        except (openai.APIError, TimeoutError) as error:
            return _faults.unanswered(error)
        return _chat.read_completion(request, response.read(), response.headers.get("x-request-id"))

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        connect_seconds = min(_wire.CONNECT_SECONDS, self._timeout_seconds / 2)
        return openai.OpenAI(
            api_key=self._key,
            base_url=self._address,
            timeout=openai.Timeout(self._timeout_seconds, connect=connect_seconds),
            # The SDK's own retries would go past the ledger.
            max_retries=0,
            # What is meant for this machine goes through no proxy.
            http_client=openai.DefaultHttpxClient(trust_env=not is_loopback(self._address)),
        )


def _refusal(error: "openai.APIStatusError") -> Reply:
    status = error.status_code
    said = error.body.get("message") if isinstance(error.body, dict) else error.body
    kind = _faults.fault_kind(status, f"{error.code} {error.type}", str(said))
    kind = "no_model" if status == 404 else kind
    reply = _faults.refused(kind, status, said, _MENDS, error.response.headers)
    return replace(reply, request_id=error.request_id)
