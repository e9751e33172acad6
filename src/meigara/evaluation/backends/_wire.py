"""The Messages API's bodies.

Replies are read here and not by the SDK, which turns a junk body into a message full of None.
"""

from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from meigara.evaluation import schemas
from meigara.evaluation.backends._faults import JUNK
from meigara.evaluation.messages import Blocks, Hit, Reply, Request, Usage

Count = Annotated[int, BeforeValidator(lambda value: value or 0), Field(ge=0, le=10**9)]
Text = Annotated[str, BeforeValidator(lambda value: value or "")]
LONGEST_REPLY_BYTES = 5_000_000
CONNECT_SECONDS = 10


class _Usage(BaseModel):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count = Field(0, validation_alias="cache_read_input_tokens")
    cache_write_tokens: Count = Field(0, validation_alias="cache_creation_input_tokens")
    hour_write_tokens: Count = Field(
        0, validation_alias=AliasPath("cache_creation", "ephemeral_1h_input_tokens")
    )
    searches: Count = Field(0, validation_alias=AliasPath("server_tool_use", "web_search_requests"))
    inference_geo: Text = ""


class _Billed(BaseModel):
    usage: _Usage


class _Page(BaseModel):
    url: Text = ""
    title: Text = ""
    page_age: Text = ""
    cited_text: Text = ""


class _Block(BaseModel):
    type: str
    text: Text = ""
    citations: list[_Page] | None = None
    # A failed search has an error object where its results would be.
    content: list[_Page] | dict[str, Any] | None = None


class _Message(BaseModel):
    content: Blocks
    stop_reason: str
    category: Text = Field("", validation_alias=AliasPath("stop_details", "category"))


def parameters(request: Request) -> dict[str, Any]:
    """The body of a request. A search's citations rule out an output format, so it gets none."""
    role = request.role
    body: dict[str, Any] = {
        "model": role.settings.model,
        "max_tokens": role.settings.max_tokens,
        "system": [{"type": "text", "text": role.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {"role": "user", "content": request.task},
            *({"role": "assistant", "content": turn} for turn in request.paused),
        ],
        "output_config": {"effort": role.settings.effort},
    }
    if request.searches:
        search = {"type": "web_search_20250305", "name": "web_search", "max_uses": request.searches}
        body["tools"] = [search]
    else:
        # The same for every company, as a schema is part of the cached prefix.
        schema = schemas.unbounded(role.schema)
        body["output_config"]["format"] = {"type": "json_schema", "schema": schema}
    return body


def read_message(body: bytes | str, request_id: str | None = None) -> Reply:
    """A message as a reply. Its usage is kept even when the rest of it is junk."""
    usage = None
    try:
        usage = Usage(**_Billed.model_validate_json(body).usage.model_dump())
        message = _Message.model_validate_json(body[:LONGEST_REPLY_BYTES])
        blocks = [_Block.model_validate(block) for block in message.content]
    except ValidationError:
        return Reply(usage, JUNK, request_id=request_id)
    searches = [at for at, block in enumerate(blocks) if block.type == "web_search_tool_result"]
    # Words before the last search are remarks along the way, not the answer.
    answer = blocks[max(searches, default=0) :]
    return Reply(
        usage=usage,
        text="".join(block.text for block in answer if block.type == "text"),
        stop_reason=message.stop_reason,
        refusal_category=message.category,
        hits=_hits(blocks),
        paused=message.content if message.stop_reason == "pause_turn" else [],
        request_id=request_id,
    )


def _hits(blocks: list[_Block]) -> tuple[Hit, ...]:
    results = (block.content for block in blocks if block.type == "web_search_tool_result")
    found = [page for pages in results if isinstance(pages, list) for page in pages]
    quoted = [page for block in blocks for page in block.citations or ()]
    return tuple(
        Hit(page.url, page.title, page.page_age, page.cited_text) for page in found + quoted
    )
