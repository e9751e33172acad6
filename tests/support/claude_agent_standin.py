"""Stands in for `claude -p` as an agent: it uses the MCP server that it is given, over HTTP.

It notes how it was started in started.json beside itself, and fails if fail.txt is there.
"""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

here, given, task = Path(__file__).parent, sys.argv[1:], sys.stdin.read()


def option(name):
    return given[given.index(name) + 1]


def ask(method, **params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with urlopen(Request(server["url"], body, headers), timeout=30) as response:
        return json.load(response)["result"]


def end(text, is_error):
    result = {"type": "result", "subtype": "success", "is_error": is_error, "result": text}
    print(json.dumps(result | {"total_cost_usd": 0.0 if is_error else 0.04}))
    sys.exit(is_error)


if (here / "fail.txt").exists():
    end((here / "fail.txt").read_text(encoding="utf-8"), True)
config = json.loads(Path(option("--mcp-config")).read_text(encoding="utf-8"))
server = config["mcpServers"]["meigara"]
client = {"name": "stand-in", "version": "1"}
ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
tools = [tool["name"] for tool in ask("tools/list")["tools"]]
changes = ask("tools/call", name="changes", arguments={"market": "jp"})["content"][0]["text"]
ask("tools/call", name="report_done", arguments={"summary": changes})
started = {"given": given, "task": task, "tools": tools, "variables": list(os.environ)}
(here / "started.json").write_text(json.dumps(started), encoding="utf-8")
end("Done.", False)
