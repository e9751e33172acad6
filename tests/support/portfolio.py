"""Two tiny markets whose figures can be worked out by hand, and a user who imports holdings."""

import json
import shutil
from functools import cache

import pytest
from tests.support.files import Importer

from meigara.workspace import Workspace

DAYS = ("2026-02-09", "2026-02-10", "2026-02-12", "2026-02-13")
# 9991 splits in two on the 12th.
CLOSES = {
    "jp": {"9991": (1000, 1100, 605, 600), "9992": (200, 190, 209, 220)},
    "us": {"ZQA": (50, 50, 50, 60), "ZQH-B": (10, 10, 10, 10)},
}


@cache
def _prepared(folder):
    files = Importer(Workspace.load(folder / "home"), folder)
    for market, stocks in CLOSES.items():
        listed = "".join(f"{code},{code} Example,Sector {code}\n" for code in stocks)
        files.load(f"code,name,sector\n{listed}", "listings.csv", market)
        bars = "".join(
            f"{code},{day},{x},{x},{x},{x},1000,{2 if x == 605 else 1}\n"
            for code, closes in stocks.items()
            for day, x in zip(DAYS, closes, strict=True)
        )
        files.load(f"code,date,open,high,low,close,volume,split_ratio\n{bars}", "p.csv", market)
    levels = "".join(f"TOPIX,{d},{x}\n" for d, x in zip(DAYS, (100, 101, 102, 105), strict=True))
    files.load(f"index,date,close\n{levels}", "indexes.csv")
    return folder / "home"


class Owner:
    def __init__(self, meigara, files):
        self.meigara, self.files = meigara, files

    def imports(self, text, *options, day=DAYS[-1], encoding="utf-8"):
        dated = ("--date", day) if day else ()
        path = self.files.save("holdings.csv", text, encoding)
        return self.meigara("portfolio", "import", path, *dated, *options)

    def sees(self, *options):
        ran = self.meigara("portfolio", "--format", "json", *options)
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    def holds(self, *keys, day=DAYS[-1]):
        """Some figures of each position, by account and code or name."""
        return {
            (each["account"], each["code"] or each["name"]): tuple(
                round(x, 4) if isinstance(x := each[key], float) else x for key in keys
            )
            for each in self.sees("--date", day)["positions"]
        }


@pytest.fixture
def owner(home, meigara, tmp_path, tmp_path_factory):
    shutil.copytree(_prepared(tmp_path_factory.getbasetemp() / "portfolio"), home)
    return Owner(meigara, Importer(Workspace.load(home), tmp_path))
