"""The bodies of Chat Completions, as OpenAI, llama.cpp, Ollama and LM Studio write them."""

import re
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from meigara.evaluation import schemas
from meigara.evaluation.backends._faults import JUNK, LARGER_CONTEXT
from meigara.evaluation.backends._wire import LONGEST_REPLY_BYTES, Count, Text
from meigara.evaluation.messages import Fault, Reply, Request, Usage

_STOP_REASONS = {"": "end_turn", "stop": "end_turn", "length": "max_tokens"}
# A server that does not set a model's thinking apart leaves it before the answer.
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
# Tokenizers split a text into such pieces first, and give each at least one token.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[^\x00-\x7f]{1,4}|[!-/:-@\[-`{-~]{2,}")
_SURELY_READ = 0.8
# A server's count of a reply may fall this far short of the limit that ended it.
_MISCOUNTED = 16
# Ollama keeps this many tokens at most, beyond the part of its context that it fills.
_OLLAMA_KEEPS = 6
_SMALLEST_CONTEXT = 1024


class _Usage(BaseModel):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count = 0
    cached: Count = Field(0, validation_alias=AliasPath("prompt_tokens_details", "cached_tokens"))
    written: Count = Field(
        0, validation_alias=AliasPath("prompt_tokens_details", "cache_write_tokens")
    )

    @property
    def output_tokens(self) -> int:
        """Some services bill thinking, but count it only in the total."""
        return max(self.completion_tokens, self.total_tokens - self.prompt_tokens)


class _Billed(BaseModel):
    usage: _Usage | None = None


class _Choice(BaseModel):
    finish_reason: Text = ""
    message: dict[str, Any]
    content: Text = Field("", validation_alias=AliasPath("message", "content"))
    refusal: Text = Field("", validation_alias=AliasPath("message", "refusal"))


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: Text = ""
    system_fingerprint: Text = ""


def parameters(request: Request, limit_name: str) -> dict[str, Any]:
    """The body of a request. Its schema has every range and length, and one company's code."""
    role = request.role
    schema = schemas.for_grammar(role.schema, request.code)
    return {
        "model": role.settings.model,
        limit_name: role.settings.max_tokens,
        "messages": [
            {"role": "system", "content": role.system},
            {"role": "user", "content": request.task},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": role.origin.role, "strict": True, "schema": schema},
        },
    }


def read_completion(request: Request, body: bytes, request_id: str | None) -> Reply:
    """A completion as a reply. Its usage is kept even when the rest of it is junk."""
    usage = None
    try:
        billed = _Billed.model_validate_json(body).usage
        # No prompt is empty, so a server that says so does not count.
        counts = billed if billed and billed.prompt_tokens else None
        usage = _usage(counts) if counts else None
        completion = _Completion.model_validate_json(body[:LONGEST_REPLY_BYTES])
    except ValidationError:
        return Reply(usage, JUNK, request_id=request_id)
    choice = completion.choices[0]
    fault = _impostor(request, completion) or _overflow(request, completion, counts)
    is_refusal = choice.refusal or choice.finish_reason == "content_filter"
    stop_reason = _STOP_REASONS.get(choice.finish_reason, choice.finish_reason)
    return Reply(
        usage,
        fault,
        text=_THINKING.sub("", choice.content),
        stop_reason="refusal" if is_refusal else stop_reason,
        request_id=request_id,
    )


def _usage(counts: _Usage) -> Usage:
    fresh = max(0, counts.prompt_tokens - counts.cached - counts.written)
    return Usage(fresh, counts.cached, counts.written, counts.output_tokens)


def _impostor(request: Request, completion: _Completion) -> Fault | None:
    """A local server answers to any name, and its work must not be put down to Claude."""
    asked, answered = request.role.settings.model, completion.model
    if asked.startswith("claude-") and answered and "claude" not in answered.lower():
        message = f"The server has {answered:.100}, not {asked}. Name it in evaluator.model."
        return Fault("no_model", message)
    return None


def _overflow(request: Request, completion: _Completion, counts: _Usage | None) -> Fault | None:
    """Whether the context was too small. Some servers then cut the prompt, and do not say so."""
    if not counts:
        return None
    read, written = counts.prompt_tokens, counts.output_tokens
    fewest = len(_PIECE.findall(f"{request.role.system} {request.task}"))
    if read < _SURELY_READ * fewest or _is_cut_by_ollama(completion, read):
        return Fault("too_long", f"The server cut the prompt to {read:,} tokens. {LARGER_CONTEXT}")
    has_room = written < request.role.settings.max_tokens - _MISCOUNTED
    if completion.choices[0].finish_reason == "length" and has_room:
        message = f"The context was full at {read + written:,} tokens. {LARGER_CONTEXT}"
        return Fault("too_long", message)
    return None


def _is_cut_by_ollama(completion: _Completion, read: int) -> bool:
    """It cuts a prompt to all or half of its context, which is a multiple of 1,024 tokens."""
    is_round = read >= _SMALLEST_CONTEXT and read % _SMALLEST_CONTEXT <= _OLLAMA_KEEPS
    return completion.system_fingerprint == "fp_ollama" and is_round
