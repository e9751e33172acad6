"""The reader on a real model: every note that it gives, and whether code kept it.

    python -m benchmarks.local_reader MODEL.gguf [--server PATH] [--runs N]

It reads the invented filings of `bench calibrate`, and fails if a kept quote is not in its passage.
"""

import argparse
import json
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.local_model import serving
from meigara import clock
from meigara.evaluation import backends
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.reader.alone import read_all
from meigara.evaluation.roles.role_set import RoleSet
from meigara.experiments.calibration.reading import invented_filings, reading_of_case
from meigara.storage.access import writing
from meigara.workspace import Workspace


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _notes_in(replies: list[str]) -> Iterator[dict[str, str]]:
    for reply in replies:
        with suppress(ValueError):
            yield from json.loads(reply)["notes"]


def main() -> int:
    """Print every reply, and count its quotes by a comparison of our own."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.local_reader")
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--runs", type=int, default=1)
    options, given, invented, kept, passed = parser.parse_args(), 0, 0, 0, 0
    own = {"backend": "openai", "model": options.model.stem, "retries": 0}
    with (
        serving(options.server, options.model, 1, 4096) as server,
        tempfile.TemporaryDirectory() as home,
    ):
        server.connect(Path(home))
        workspace = Workspace.load(home, {"evaluator": own | {"reader": {"max_tokens": 600}}})
        settings, account = workspace.settings.evaluator, Account("trial", clock.now().date(), 0, 0)
        with (
            writing(workspace, "trial") as store,
            closing(backends.connect(workspace, "openai")) as backend,
        ):
            for case in invented_filings():
                market = workspace.market(case["market"])
                roles = RoleSet.load(workspace.home, settings, market, "en", may_search=False)
                readings = [reading_of_case(case, roles) for _ in range(options.runs)]
                read_all(workspace, store, backend, account, roles, readings)
                texts = {
                    f"F{case['code']}#{number}": _squeezed(passage["text"])
                    for number, passage in enumerate(case["passages"], 1)
                }
                rows = store.database.rows(
                    "SELECT status, reply ->> 'text' FROM llm_calls WHERE code = :code",
                    code=case["code"],
                )
                print(*(f"## {status}\n{text}" for status, text in rows), sep="\n", flush=True)
                for note in _notes_in([text for _, text in rows]):
                    given += 1
                    invented += _squeezed(note["quote"]) not in texts.get(note["cites"], "")
                for note in (x for _, each in readings for part in each.read for x in part.notes):
                    kept += 1
                    passed += _squeezed(note.quote) not in texts[note.cites]
    print(f"{given} notes, {invented} with a quote that is not in the passage cited.")
    print(f"Code kept {kept}, of which {passed} had such a quote.")
    return 0 if given and not passed else 1


if __name__ == "__main__":
    sys.exit(main())
