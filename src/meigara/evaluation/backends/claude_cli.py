"""`claude -p` on the user's own login, cut off from the user's own set-up."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import psutil
from pydantic import BaseModel, Field, ValidationError

from meigara.evaluation import schemas
from meigara.evaluation.backends._faults import fault_kind
from meigara.evaluation.backends._wire import Count
from meigara.evaluation.messages import Fault, FaultKind, Reply, Request, UnavailableError, Usage
from meigara.evaluation.roles.forms import one_line
from meigara.workspace import Workspace

# An inherited API key would be billed in place of the login. The rest are none of its business.
_WITHHELD = ("ANTHROPIC_", "OPENAI_", "MEIGARA_", "JQUANTS_", "EDINET_", "PREFECT_")
_ISOLATION = (
    *("--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
    # The project is the empty working folder, so this loads no settings at all.
    *("--setting-sources", "project", "--permission-mode", "dontAsk"),
)
# Even with no tools, the program puts the file that `@path` names into its request. Outside text
# is always in a JSON string, where the escape means the same. An e-mail address is no mention.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    # It would pay for a refused request again, and then put it to a model that nobody chose.
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
}
_TURNS_TO_ANSWER = 3
_UNFINISHED = ("refusal", "max_tokens", "schema_enforcement_failed")
_CATEGORY = re.compile(r"Details: `\[(\w+)")
_FATAL_WORDS: dict[FaultKind, str] = {
    "usage_limit": r"hit your .*limit|usage limit|out of extra usage",
    "no_credit": r"credit balance is too low|out of usage credits",
    "bad_key": r"not logged in|/login",
}


class _ModelUsage(BaseModel):
    input_tokens: Count = Field(0, alias="inputTokens")
    cache_read_tokens: Count = Field(0, alias="cacheReadInputTokens")
    cache_write_tokens: Count = Field(0, alias="cacheCreationInputTokens")
    output_tokens: Count = Field(0, alias="outputTokens")
    searches: Count = Field(0, alias="webSearchRequests")


class _Result(BaseModel):
    type: Literal["result"]
    subtype: str
    is_error: bool
    result: str | None = None
    errors: list[Any] = []
    structured_output: Any = None
    stop_reason: str | None = None
    api_error_status: int | None = None
    session_id: str | None = None
    total_cost_usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    model_usage: dict[str, _ModelUsage] = Field({}, alias="modelUsage")

    @property
    def usage(self) -> Usage | None:
        if not self.model_usage and self.total_cost_usd is None:
            return None
        models = self.model_usage.values()
        counts: dict[str, Any] = {
            name: sum(getattr(each, name) for each in models) for name in _ModelUsage.model_fields
        }
        return Usage(**counts, reported_usd=self.total_cost_usd)


def connect(workspace: Workspace) -> "ClaudeCli":
    """Find the program. It is not started."""
    settings = workspace.settings.evaluator
    program = shutil.which(settings.claude_command)
    if not program:
        raise UnavailableError(
            "no_cli",
            f"The program `{settings.claude_command}` was not found. Install Claude Code and log "
            "in, or give its path as evaluator.claude_command.",
        )
    return ClaudeCli(Path(program).absolute(), settings.timeout_seconds)


class ClaudeCli:
    """The `claude-cli` backend. One request is one child process, which may take several turns."""

    name = "claude-cli"
    # The child is told to stop at two exchanges' worth, and may be in a third when it notices.
    reserve_factor = 3.0

    def __init__(self, program: Path, timeout_seconds: float) -> None:
        self._program, self._timeout_seconds = program, timeout_seconds

    def send(self, request: Request, reserved_usd: float) -> Reply:
        with TemporaryDirectory(prefix="meigara-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch)
            try:
                status = self._run(request, reserved_usd, folder)
            except OSError as error:
                return Reply(Usage(), Fault("rejected", f"claude could not be started: {error}."))
            if status is None:
                return Reply(None, Fault("timeout", "claude ran past evaluator.timeout_seconds."))
            out, err = ((folder / name).read_text("utf-8", "replace") for name in ("out", "err"))
        return _reply(request, status, out, err)

    def close(self) -> None:
        """Each child has ended by the time its `send` returns."""

    def _run(self, request: Request, reserved_usd: float, folder: Path) -> int | None:
        """The child's exit status, or None if it had to be ended."""
        (folder / "work").mkdir()
        (folder / "system").write_text(request.role.system, encoding="utf-8")
        (folder / "task").write_text(_MENTION.sub(r"\\u0040", request.task), encoding="utf-8")
        inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith(_WITHHELD)}
        own = {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.role.settings.max_tokens),
            # One turn may ask for many searches, so the number of turns does not hold them.
            "CLAUDE_CODE_MAX_WEB_SEARCHES_PER_SESSION": str(request.searches or 1),
        }
        arguments = self._arguments(request, reserved_usd * 2 / 3, folder / "system")
        # Files and not pipes, which a surviving grandchild could hold open for ever.
        with (
            (folder / "task").open("rb") as task,
            (folder / "out").open("wb") as out,
            (folder / "err").open("wb") as err,
        ):
            child = subprocess.Popen(
                [self._program, *arguments],
                cwd=folder / "work",
                env=inherited | _SWITCHES | own,
                stdin=task,
                stdout=out,
                stderr=err,
                # Out of reach of the terminal's Ctrl-C and hang-up, so that its reply arrives.
                start_new_session=True,
            )
        try:
            return child.wait(self._timeout_seconds)
        except subprocess.TimeoutExpired:
            _end_with_its_children(child)
            return None

    def _arguments(self, request: Request, limit_usd: float, system_file: Path) -> list[str]:
        role, tools = request.role, "WebSearch" if request.searches else ""
        return [
            *("-p", "--output-format", "json", *_ISOLATION),
            *("--json-schema", json.dumps(schemas.unbounded(role.schema), separators=(",", ":"))),
            *("--model", role.settings.model, "--effort", role.settings.effort),
            *("--system-prompt-file", str(system_file)),
            *("--max-turns", str(request.searches + _TURNS_TO_ANSWER)),
            *("--max-budget-usd", f"{limit_usd:.4f}"),
            *("--tools", tools),
            *(("--allowedTools", tools) if tools else ()),
        ]


def _end_with_its_children(child: subprocess.Popen[bytes]) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(child.pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    child.kill()
    child.wait()


def _reply(request: Request, status: int, out: str, err: str) -> Reply:
    try:
        result = _Result.model_validate_json(out)
    except ValidationError:
        said = one_line(err or out) or "no output"
        # A flag that this version lacks is refused on standard error, before anything is sent.
        is_refused = 0 < status < 128 and not out.strip() and "option" in said.lower()
        kind = _fatal_kind(said) or ("rejected" if is_refused else "junk")
        fault = Fault(kind, f"claude exited with {status} and no result: {said}")
        return Reply(None if kind == "junk" else Usage(), fault)
    is_failed = bool(status) or result.is_error or result.subtype != "success"
    reply = _failure(result) if is_failed else _answer(request, result)
    return replace(reply, request_id=result.session_id)


def _answer(request: Request, result: _Result) -> Reply:
    """A model may write its object as text, and not through the program's tool for that."""
    usage = result.usage
    hits = None if request.searches and usage and usage.searches else ()
    if result.structured_output is not None:
        text = json.dumps(result.structured_output, ensure_ascii=False)
        return Reply(usage, text=text, hits=hits)
    stop_reason = result.stop_reason if result.stop_reason in _UNFINISHED else None
    return Reply(usage, text=result.result or "", stop_reason=stop_reason or "end_turn", hits=hits)


def _failure(result: _Result) -> Reply:
    """The program reports a reply that ended badly as it does an outage, but for these signs."""
    said, usage = one_line(result.result or " ".join(map(str, result.errors))), result.usage
    if result.stop_reason and result.stop_reason in _UNFINISHED:
        category = found[1] if (found := _CATEGORY.search(said)) else ""
        return Reply(usage, stop_reason=result.stop_reason, refusal_category=category)
    if result.subtype not in ("success", "error_during_execution"):
        return Reply(usage, stop_reason=result.subtype)
    if "output token maximum" in said:
        return Reply(usage, stop_reason="max_tokens")
    kind = _fatal_kind(said) or fault_kind(result.api_error_status or 500, "", said)
    return Reply(usage, Fault(kind, f"claude: {said}"))


def _fatal_kind(said: str) -> FaultKind | None:
    found = (kind for kind, words in _FATAL_WORDS.items() if re.search(words, said, re.IGNORECASE))
    return next(found, None)
