"""The broker as an MCP server."""

from importlib.metadata import version
from pathlib import Path

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from meigara.assistant.broker import Broker
from meigara.assistant.stored import file_waiting
from meigara.assistant.tools import INSTRUCTIONS, Tool
from meigara.errors import InputError
from meigara.storage.access import reading
from meigara.workspace import Workspace

_SECONDS_BETWEEN_FILINGS = 5


def build_server(broker: Broker) -> Server:
    """A server with nothing but the broker's tools."""

    async def list_tools(
        context: ServerRequestContext, parameters: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listed, broker.tools())))

    async def call_tool(
        context: ServerRequestContext, parameters: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # The thread outlives a client's timeout, so an action still ends and is recorded.
        reply = await to_thread.run_sync(broker.call, parameters.name, parameters.arguments or {})
        content = types.TextContent(type="text", text=reply.text)
        return types.CallToolResult(content=[content], is_error=reply.is_error)

    return Server(
        "meigara",
        version=version("meigara"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(workspace: Workspace) -> None:
    """Serve on standard input and output until the client leaves."""
    with reading(workspace):  # refuses a lost store, and migrates an older one
        pass
    known = workspace.settings.notify.recipients
    if unknown := set(workspace.settings.assistant.recipients) - set(known):
        raise InputError(
            f"assistant.recipients names {', '.join(sorted(unknown))}, but the labels of [notify] "
            f"are: {', '.join(known) or 'none'}. Mend it in meigara.toml."
        )
    anyio.run(_run, build_server(Broker(workspace)), workspace.data_dir)


async def _run(server: Server, data_dir: Path) -> None:
    # While the streams are open, the SDK sends whatever else is printed to standard error.
    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(_keep_filing, data_dir)
        await server.run(incoming, outgoing, server.create_initialization_options())
        tasks.cancel_scope.cancel()
    file_waiting(data_dir)


async def _keep_filing(data_dir: Path) -> None:
    """Calls made while a night was writing reach the audit view soon after it has finished."""
    while True:
        await to_thread.run_sync(file_waiting, data_dir)
        await anyio.sleep(_SECONDS_BETWEEN_FILINGS)


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.kind == "read",
        destructive_hint=tool.kind == "act",
        idempotent_hint=True,
        open_world_hint=tool.kind == "act",
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )
