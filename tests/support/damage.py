"""Damaging one file of a workspace, running a night, and following the mend that is named.

The night under test adds a day to three, merges last month's files and takes a backup.
"""

import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, datetime

import pytest
from tests.support.clocks import simulated_clock
from tests.support.crashes import state_of
from tests.support.markets import load_market
from tests.support.views import rows

from meigara.cli import main
from meigara.workspace import Workspace

DAYS = date(2026, 1, 28), date(2026, 1, 29), date(2026, 1, 30), date(2026, 2, 2)
KINDS = {
    "database": "data/meigara.sqlite3",
    "market data": "data/parquet/[lps][irt]*/*/*",  # listings, prices, statements
    "daily table": "data/parquet/[!lp][!t]*/*/*",
    "report": "data/reports/*/*",
    "archive": "backups/*.zip",
    "Parquet copy": "backups/parquet/*",
    "identity": ".meigara.store",
}
HARMS = ("emptied", "cut", "flipped", "deleted", "older")


def command(home, *arguments, day=DAYS[-1]):
    """A command's exit code and all that it said, on the evening of `day`."""
    said, evening = io.StringIO(), datetime.fromisoformat(f"{day}T22:00+09:00")
    with (
        simulated_clock(evening),
        redirect_stdout(said),
        redirect_stderr(said),
        pytest.raises(SystemExit) as stopped,
    ):
        main(["--home", str(home), *arguments])
    return stopped.value.code, said.getvalue()


def night(home, day=DAYS[-1]):
    return command(home, "run", "--direct", "--market", "jp", "--date", str(day), day=day)


def flip(path, place, bit=0):
    content = bytearray(path.read_bytes())
    content[place] ^= 1 << bit
    path.write_bytes(content)


def files_of(home):
    """Every file of a kind, by its path in the workspace."""
    return {path.relative_to(home) for pattern in KINDS.values() for path in home.glob(pattern)}


class Damage:
    """A workspace on the eve of the night, and what that night does when left alone."""

    def __init__(self, scratch):
        self.eve, self.older, self.home = scratch / "eve", scratch / "older", scratch / "night"
        self.eve.mkdir()
        (self.eve / "meigara.toml").write_text('[evaluator]\nbackend = "rules"', "utf-8")
        load_market(Workspace.load(self.eve), stocks=12, days=140)
        for day in DAYS[:-1]:
            if day == DAYS[-2]:
                shutil.copytree(self.eve, self.older)
            assert night(self.eve, day)[0] == 0
        assert night(self.copy())[0] == 0
        self.expected, self.kept = self._state(), files_of(self.eve) & files_of(self.home)

    def copy(self):
        shutil.rmtree(self.home, ignore_errors=True)
        return shutil.copytree(self.eve, self.home)

    def trial(self, kind, harm, draw):
        """How the night ended: "right", or "refused" and then mended. All else is an error."""
        path = draw.choice(sorted(self.copy().glob(KINDS[kind])))
        self._harm(path, harm, draw)
        what = f"{path.relative_to(self.home)} {harm}"
        code, said = night(self.home)
        assert self.kept - files_of(self.home) <= {path.relative_to(self.home)}, what
        if code:
            mend = re.search(r"Run `meigara (restore [^`]+)`", said)
            assert mend, (what, said)
            assert command(self.home, *shlex.split(mend[1]))[0] == 0, (what, said)
            assert night(self.home)[0] == 0, what
        elif kind in ("market data", "daily table", "report"):
            # The night had no need of that file, but the comparison has.
            assert command(self.home, "restore", "--repair")[0] == 0, what
        assert self._state() == self.expected, what
        return "refused" if code else "right"

    def _harm(self, path, harm, draw):
        content = path.read_bytes()
        place = draw.randrange(len(content))
        if harm == "deleted":
            path.unlink()
        elif harm == "flipped":
            flip(path, place, draw.randrange(8))
        elif harm == "older":
            path.write_bytes(self._older(path, draw))
        else:
            path.write_bytes(content[: place if harm == "cut" else 0])

    def _older(self, path, draw):
        """The file as it was a night earlier. For one that never changes, another of its kind."""
        same = self.older / path.relative_to(self.home)
        near = [same, *sorted(same.parent.glob(f"*{path.suffix}"))]
        others = [other.read_bytes() for other in near if other.is_file()]
        others = [content for content in others if content != path.read_bytes()]
        if same.parent in (self.older, self.older / "data"):
            return others[0]
        return draw.choice(others or [min(self.older.rglob("*.parquet")).read_bytes()])

    def _state(self):
        workspace = Workspace.load(self.home)
        return state_of(workspace), rows(
            workspace, "SELECT date, markdown_sha256 FROM reports ORDER BY 1"
        )
