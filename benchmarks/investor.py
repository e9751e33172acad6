"""What an investor adds to a market: holdings, theses, a saved screen and some filings."""

from datetime import date
from pathlib import Path

from benchmarks import filings
from benchmarks.harness import meigara
from meigara import query

HELD, WITH_REPORTS = 25, 200
SCREEN = "pbr < 1 and roe > 8%"


def move_in(home: Path, day: date) -> None:
    """Add them to a workspace that has completed `day`."""
    ranked = f"SELECT code FROM tiers WHERE date = '{day}' ORDER BY total DESC LIMIT {HELD}"
    held = query(ranked, home=home)["code"]
    file = home.with_suffix(".csv")
    held.to_frame().with_columns(quantity=100, cost=1000).write_csv(file)
    meigara(home, "portfolio", "import", file, "--date", day)
    meigara(home, "thesis", "add", held[0], "Margins hold", "--unless", "operating_margin < 1%")
    with (home / "meigara.toml").open("a", encoding="utf-8") as settings:
        settings.write(f'\n[screens.cheap]\nwhere = "{SCREEN}"\n')
    filings.fill(home, WITH_REPORTS)
