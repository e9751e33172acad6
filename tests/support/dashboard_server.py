"""`meigara dashboard` in a process of its own, for tests, benchmarks and the README's pictures."""

import re
import subprocess
import sys
from contextlib import contextmanager

# The server has no reason to connect anywhere, so any attempt is stopped and reported.
_LAUNCH = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, file=sys.stderr)
        raise OSError("refused")

sys.addaudithook(refuse)
from meigara.cli import main
main()
"""


@contextmanager
def serving(home, port=0):
    """Yield the dashboard's address. Afterwards, it must have printed nothing else."""
    command = [sys.executable, "-c", _LAUNCH, "--home", home, "dashboard", "--no-open"]
    command += [f"--port={port}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as server:
        try:
            greeting = server.stdout.readline()
            found = re.search(r"http://127\.0\.0\.1:\d+/", greeting)
            assert found, greeting
            yield found[0]
        finally:
            server.terminate()
        printed = server.stdout.read()
        assert not printed, printed
