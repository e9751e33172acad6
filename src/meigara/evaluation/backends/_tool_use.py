"""Claude as an agent with tools: one turn by the API, or one whole task by `claude -p`."""

import json
from pathlib import Path
from typing import Any

from meigara.evaluation.backends import anthropic as api
from meigara.evaluation.backends import claude_cli as cli
from meigara.evaluation.messages import Blocks, Reply, Request, Role
from meigara.workspace import Workspace

MOST_TURNS = 15
_SERVER = "meigara"


class ToolUseApi:
    """The Messages API with client tools. It makes one attempt, and raises no fault."""

    def __init__(self, workspace: Workspace) -> None:
        self._api = api.connect(workspace)

    def turn(self, role: Role, messages: list[dict[str, Any]]) -> tuple[Reply, Blocks]:
        """The next turn, and its blocks as they must be sent back. `role.schema` has the tools."""
        cached = {"cache_control": {"type": "ephemeral"}}
        body: dict[str, Any] = {
            "model": role.settings.model,
            "max_tokens": role.settings.max_tokens,
            "system": [{"type": "text", "text": role.system, **cached}],
            "tools": role.schema["tools"],
            "messages": messages,
            "output_config": {"effort": role.settings.effort},
            **cached,
        }
        return self._api.exchange(body)

    def close(self) -> None:
        self._api.close()


class ToolUseCli(cli.ClaudeCli):
    """`claude -p` with no tools but those of the MCP server at `role.schema["url"]`."""

    def __init__(self, workspace: Workspace) -> None:
        found = cli.connect(workspace)
        super().__init__(found._program, found._timeout_seconds)

    def _arguments(self, request: Request, limit_usd: float, system_file: Path) -> list[str]:
        role = request.role
        servers = {_SERVER: {"type": "http", "url": role.schema["url"]}}
        config = system_file.with_name("servers.json")
        config.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
        # Safe mode would drop this server together with the user's own.
        isolation = [flag for flag in cli._ISOLATION if flag != "--safe-mode"]
        return [
            *("-p", "--output-format", "json", *isolation, "--mcp-config", str(config)),
            *("--tools", "", "--allowedTools", f"mcp__{_SERVER}"),
            *("--model", role.settings.model, "--effort", role.settings.effort),
            *("--system-prompt-file", str(system_file), "--max-turns", str(MOST_TURNS)),
            *("--max-budget-usd", f"{limit_usd:.4f}"),
        ]
