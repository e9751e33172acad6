"""Stands in for `claude -p`. It prints the next line of `script.json`, and logs how it was run."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def install(folder, *turns):
    """Make a program that plays `turns`, each with any of `out`, `err`, `exit` and `hangs`."""
    folder.mkdir(exist_ok=True)
    (folder / "script.json").write_text(json.dumps(turns), encoding="utf-8")
    command = f'"{sys.executable}" -S "{__file__}" "{folder}"'
    program = folder / ("claude.cmd" if os.name == "nt" else "claude")
    text = f"@{command} %*" if os.name == "nt" else f'#!/bin/sh\nexec {command} "$@"\n'
    program.write_text(text, encoding="utf-8")
    program.chmod(0o755)
    return program


def runs_in(folder):
    """What the program saw each time that it ran."""
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob("run-*.json"))]


def _play(folder, *arguments):
    count = len(runs_in(folder))
    turn = json.loads((folder / "script.json").read_bytes())[count]
    helper = turn.get("hangs") and subprocess.Popen([sys.executable, "-S", __file__])
    seen = {
        "arguments": arguments,
        "system": Path(arguments[arguments.index("--system-prompt-file") + 1]).read_text("utf-8"),
        "task": sys.stdin.buffer.read().decode(),
        "variables": list(os.environ),
        "folder": str(Path.cwd()),
        "files": [path.name for path in Path.cwd().iterdir()],
        "processes": [os.getpid(), helper and helper.pid],
    }
    (folder / f"run-{count}.json").write_text(json.dumps(seen), encoding="utf-8")
    time.sleep(60 * bool(helper))
    print(json.dumps(turn["out"]) if "out" in turn else "", end="")
    print(turn.get("err", ""), file=sys.stderr)
    sys.exit(turn.get("exit", 0))


if __name__ == "__main__":
    if sys.argv[1:]:
        _play(Path(sys.argv[1]), *sys.argv[2:])
    time.sleep(60)
