"""What each released version stored must open whole, and carry on."""

import json
import shutil
import tarfile
from collections import Counter
from pathlib import Path

import pytest
from tests.support.messages_server import MessagesServer

RELEASED_FORMATS = sorted(
    int(path.name.split(".")[0]) for path in Path(__file__).parent.glob("*.xz")
)


@pytest.mark.parametrize("from_backup", [False, True])
@pytest.mark.parametrize("version", RELEASED_FORMATS)
def test_it_opens_whole_and_runs_a_further_night(meigara, home, tmp_path, version, from_backup):
    with tarfile.open(Path(__file__).parent / f"{version}.tar.xz") as frozen:
        frozen.extractall(tmp_path, filter="data")
    (tmp_path / "workspace").rename(home)
    if from_backup:
        shutil.rmtree(home / "data")
        (archive,) = home.glob("backups/*manual*.zip")
        assert meigara("restore", archive).code == 0

    def sql(query):
        return json.loads(meigara("sql", query, "--format", "json").out)

    views = list((tmp_path / "views").iterdir())
    assert len(views) > 20
    for view in views:
        then = json.loads(view.read_text(encoding="utf-8"))
        now = sql(f"SELECT {', '.join(map(json.dumps, then[0])) if then else '*'} FROM {view.stem}")
        assert Counter(map(json.dumps, now)) == Counter(map(json.dumps, then)), view.stem
    assert meigara("verify").code == 0

    with MessagesServer() as claude:
        claude.connect(home)
        assert meigara("run", "--direct", "--date", "2026-02-13").code == 0
    assert meigara("verify", "--date", "2026-02-13").code == 0
    # The evaluations that the old version paid for still rank.
    kept = "FROM tiers WHERE date = '2026-02-13' AND last_evaluated_on = '2026-02-12'"
    assert sql(f"SELECT DISTINCT track {kept}") == [{"track": "model"}]
