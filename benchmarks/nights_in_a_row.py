"""Run Tokyo's nights in this process, each on its own evening. It works under version 0.1 too.

python -m benchmarks.nights_in_a_row WORKSPACE DAY...
"""

import sys
from datetime import datetime
from types import SimpleNamespace
from unittest.mock import patch

from meigara import clock
from meigara.cli import main


def run_night(home: str, day: str) -> None:
    """One `meigara run --direct`, at eight in the evening."""
    evening = datetime.fromisoformat(f"{day}T20:00+09:00")
    with patch.object(clock, "datetime", SimpleNamespace(now=evening.astimezone)):
        try:
            main(["--home", home, "run", "--direct", "--market", "jp", "--date", day])
        except SystemExit as ended:
            if ended.code:
                raise


if __name__ == "__main__":
    for each in sys.argv[2:]:
        run_night(sys.argv[1], each)
