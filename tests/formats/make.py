"""Freeze a small workspace in the present format: python -m tests.formats.make

Run it once for each new format, before its release. A released format's file is never remade.
"""

import json
import shutil
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

from tests.support.clocks import simulated_clock
from tests.support.filings import edinet_zip
from tests.support.markets import load_market
from tests.support.message_sink import MessageSink
from tests.support.messages_server import MessagesServer

import meigara
from meigara.cli import app
from meigara.render.rows import as_json
from meigara.storage.schema import FORMAT_VERSION
from meigara.workspace import Workspace

SETTINGS = """\
[markets.jp.slots]
discovery = 4

[learning]
min_stocks = 5

[metrics.twice_roe]
formula = "2 * roe"

[screens.profitable]
where = "twice_roe > 10%"

[report]
language = "ja"
"""


def make(home: Path) -> None:
    """Replayed nights, then one by a scripted model. The prices reach one day further."""
    home.mkdir()
    (home / "meigara.toml").write_text(SETTINGS, encoding="utf-8")
    invented = load_market(Workspace.load(home), stocks=12, days=148)
    first, second = invented.listings.head(2).to_dicts()

    def command(*words: object) -> None:
        assert not app(["--home", str(home), *map(str, words)], standalone_mode=False)

    command("watch", "add", first["code"])
    command("relations", "confirm", first["code"], "robots", "--theme")
    held, filed = home.parent / "holdings.csv", home.parent / "S100TEST.zip"
    held.write_text(
        f"code,quantity,cost,account\n{first['code']},100,1500,NISA\n", encoding="utf-8"
    )
    command("portfolio", "import", held, "--date", invented.days[-26])
    command("thesis", "add", first["code"], "値上げを続けられる", "--unless", "close > 1")
    filed.write_bytes(edinet_zip(code=first["code"]))
    command("import", "--market", "jp", filed)
    command("backtest", "profitable", "--from", invented.days[-26], "--to", date(2026, 2, 10))
    command("replay", "--market", "jp", "--from", invented.days[-26], "--to", date(2026, 2, 10))
    with MessagesServer() as claude, MessageSink() as sink:
        claude.connect(home)
        claude.rivals = {first["code"]: [second["name"]]}
        with (home / ".env").open("a", encoding="utf-8") as secrets:
            secrets.write(f"MEIGARA_NOTIFY__URLS='{json.dumps([sink.url])}'\n")
        command("run", "--direct", "--date", date(2026, 2, 12))
    command("backup")
    for leftover in (
        held,
        filed,
        home / ".env",
        home / ".meigara.holder",
        *home.glob(".meigara.*lock*"),
    ):
        leftover.unlink()


def record_views(home: Path, folder: Path) -> None:
    """What every view shows, for later versions to be held to."""
    folder.mkdir()
    for (view,) in meigara.query("SHOW TABLES", home=home).rows():
        rows = as_json(meigara.query(f"FROM {view}", home=home))
        (folder / f"{view}.json").write_text(rows, encoding="utf-8")


if __name__ == "__main__":
    night = datetime(2026, 2, 12, 16, tzinfo=UTC)
    with tempfile.TemporaryDirectory() as scratch, simulated_clock(night):
        make(Path(scratch, "workspace"))
        record_views(Path(scratch, "workspace"), Path(scratch, "views"))
        frozen = Path(__file__).parent / str(FORMAT_VERSION)
        print(shutil.make_archive(str(frozen), "xztar", scratch))
