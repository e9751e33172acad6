"""A loopback Messages service that streams, for the real `claude` program."""

import json
import shlex
import threading

from tests.support.loopback import Answer, LoopbackService
from tests.support.messages_server import KEY, _PostHandler

PAGE = {"type": "web_search_result", "url": "https://news.example/a", "title": "A profile"}


def says(text, stop_reason="end_turn", **details):
    return [{"type": "text", "text": text}], {"stop_reason": stop_reason, **details}


def uses(tool, *inputs):
    calls = [{"type": "tool_use", "name": tool, "input": each} for each in inputs]
    return calls, {"stop_reason": "tool_use"}


def refuses(status, message):
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return Answer(status, body, {"Content-Type": "application/json"})


class ClaudeCodeServer(LoopbackService):
    """Plays `turns` to the model's own requests, the last of them for ever.

    The program makes each web search by a request of its own, and those go to `searches`.
    """

    def __init__(self, *turns):
        super().__init__()
        self.turns, self.bodies, self.searches = list(turns), [], []
        self._posted = threading.local()

    def __enter__(self):
        super().__enter__()
        self._server.RequestHandlerClass = _PostHandler
        return self

    def wrapper(self, program, folder, *lines):
        """A script that runs the program against this service, with a fake key and a new home."""
        variables = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "HOME": str(folder),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
        script = folder / "claude"
        script.write_text("\n".join(["#!/bin/sh", *exports, *lines, f'"{program}" "$@"']))
        script.chmod(0o755)
        return script

    def answer(self, request):
        if request.path != "/v1/messages":
            return Answer(404)
        body = self._posted.body
        if tools := [each for each in body.get("tools", ()) if each["name"] == "web_search"]:
            self.searches += tools
            use = {"type": "server_tool_use", "name": "web_search", "input": {"query": "q"}}
            found = {"type": "web_search_tool_result", "tool_use_id": "t", "content": [PAGE]}
            return self._streamed(body, [use, found], {"stop_reason": "end_turn"}, searches=1)
        self.bodies.append(body)
        turn = self.turns.pop(0) if self.turns[1:] else self.turns[0]
        return turn if isinstance(turn, Answer) else self._streamed(body, *turn)

    def _streamed(self, body, blocks, ending, searches=0):
        name = f"{len(self.requests)}"
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": body["model"], "usage": {"input_tokens": 100, "output_tokens": 1}}
        events = [("message_start", {"message": message})]
        for index, block in enumerate(blocks):
            start, delta = block, None
            if "text" in block:
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            elif "input" in block:
                start = block | {"id": f"toolu_{name}_{index}", "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            events.append(("content_block_start", {"index": index, "content_block": start}))
            events += [("content_block_delta", {"index": index, "delta": delta})] if delta else []
            events.append(("content_block_stop", {"index": index}))
        usage = {"output_tokens": 50, "server_tool_use": {"web_search_requests": searches}}
        events += [("message_delta", {"delta": ending, "usage": usage}), ("message_stop", {})]
        text = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events
        )
        return Answer(200, text, {"Content-Type": "text/event-stream"})
