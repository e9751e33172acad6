"""A night of three invented stocks through a real model, with every reply printed to be read.

    python -m benchmarks.local_model MODEL.gguf [--server PATH] [--threads N] [--context N]

It fails unless the ledger has every token that the server counted, each reply is whole and fits
its schema, and every evaluation that was stored has a verified claim.
"""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from jsonschema import Draft202012Validator
from tests.support.clocks import simulated_clock
from tests.support.model_rig import DAY, TONIGHT, Rig, rig_in

from meigara.evaluation import schemas
from meigara.evaluation.requests.model_night import role_set_for

STOCKS = 3


@dataclass(frozen=True)
class LlamaServer:
    """A running `llama-server`."""

    url: str

    def connect(self, home: Path) -> None:
        (home / ".env").write_text(f"OPENAI_BASE_URL={self.url}/v1\n", encoding="utf-8")

    def counted(self, name: str) -> int:
        """One of the server's own totals."""
        metrics = httpx.get(f"{self.url}/metrics", trust_env=False).text
        return round(float(re.findall(rf"^llamacpp:{name} (\S+)", metrics, re.MULTILINE)[0]))


@contextmanager
def serving(program: str, model: Path, threads: int, context: int) -> Iterator[LlamaServer]:
    """The server on a free port of this machine, once it has loaded the model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} -c {context} -t {threads} -np 1 --metrics"
    # With a long prompt, a build without AVX writes several times as fast this way.
    flags += " -fa off -ctk f32 -ctv f32"
    command = [program, "-m", str(model), *flags.split(), "--offline", "--no-webui"]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            else:
                sys.exit(f"The server did not start. Run it to see why: {' '.join(command)}")
            yield LlamaServer(url)
        finally:
            child.terminate()


def print_replies(rig: Rig) -> int:
    """Print each request's reply, and return how many are cut off or break their schema."""
    role_set, malformed = rig.at_context(role_set_for, DAY), 0
    for code, role, status, message, stored in rig.sql(
        "SELECT code, role, status, message, reply FROM llm_calls ORDER BY id"
    ):
        reply = json.loads(stored)
        print(f"\n## {code}, {role}: {status}. {message or ''}\n{reply['usage']}\n{reply['text']}")
        schema = schemas.for_grammar(getattr(role_set, role).schema, code)
        malformed += not _fits(reply["text"], schema)
    return malformed


def _fits(text: str, schema: dict[str, object]) -> bool:
    try:
        return Draft202012Validator(schema).is_valid(json.loads(text))
    except ValueError:
        return False


def main() -> int:
    """Run the night, and print the replies and the checks."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.local_model")
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--context", type=int, default=8192)
    parser.add_argument("--retries", type=int, default=0)
    parser.add_argument("--max-tokens", type=int, default=2100)
    options, started = parser.parse_args(), time.perf_counter()
    with (
        serving(options.server, options.model, options.threads, options.context) as server,
        tempfile.TemporaryDirectory() as folder,
        simulated_clock(TONIGHT) as now,
    ):
        rig = rig_in(Path(folder) / "home", Path(folder), server, now)
        rig.settings |= {"backend": "openai", "model": options.model.stem}
        rig.settings |= {"retries": options.retries, "scorer": {"max_tokens": options.max_tokens}}
        codes = rig.choose(STOCKS)
        rig.night()
        malformed = print_replies(rig)
        print(f"\n## After {time.perf_counter() - started:.0f} s")
        print(dict(zip(codes, rig.fates, strict=True)))
        for code, score, summary in rig.sql(
            "SELECT code, business_score, summary FROM evaluations"
        ):
            print(f"Ranked: {code} at {score}: {summary}")
        ((requests, read, written, usd),) = rig.sql(
            "SELECT count(*), total(input_tokens), total(output_tokens), total(cost_usd) "
            "FROM llm_calls"
        )
        evidence = map(json.loads, rig.column("SELECT evidence FROM evaluation_details"))
        unfounded = sum(all(each["status"] != "verified" for each in claims) for claims in evidence)
        checks = {
            "Tokens read, ledger and server": (read, server.counted("prompt_tokens_total")),
            "Tokens written, ledger and server": (
                written,
                server.counted("tokens_predicted_total"),
            ),
            "Dollars, spent and expected": (usd, 0),
            "Replies cut off or outside their schema, found and allowed": (malformed, 0),
            "Evaluations without a verified claim, found and allowed": (unfounded, 0),
        }
    print(f"Requests in the ledger: {requests}")
    for name, (ours, expected) in checks.items():
        print(f"{name}: {ours:g}, {expected}")
    return 0 if written and all(ours == expected for ours, expected in checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
