"""Time one side of a comparison in a process of its own. Needs only the standard library.

    python -m benchmarks.side MODULE:FUNCTION REPEATS RESULT_FILE [ARGUMENT...]

The function is a generator. It gets the arguments, prepares, and yields the work as a callable.
Only calls of that are timed. It is then sent the last call's result, to save or check.
"""

import importlib
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def main(target: str, repeats: str, result_file: str, *arguments: str) -> None:
    """Write the seconds of each repeat to `result_file`."""
    module, name = target.split(":")
    side = getattr(importlib.import_module(module), name)(*arguments)
    work, seconds = next(side), []
    now = time.process_time if os.environ.get("BENCHMARK_BY_CPU") else time.perf_counter
    for _ in range(int(repeats)):
        result = None  # so that two results are never held at once
        started = now()
        result = work()
        seconds.append(now() - started)
    with suppress(StopIteration):
        side.send(result)
    Path(result_file).write_text(json.dumps(seconds), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
