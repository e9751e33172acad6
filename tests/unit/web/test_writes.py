"""The little that the dashboard writes, and who may ask for it."""

import json
import shutil

import pytest
from tests.support.dashboard import ORIGIN, client_of, draw, scene  # noqa: F401

from meigara.workspace import Workspace


@pytest.fixture
def home(scene, tmp_path):  # noqa: F811
    return shutil.copytree(scene.home, tmp_path / "home")


@pytest.fixture
def code(scene):  # noqa: F811
    return scene.rival


def test_a_star_is_the_watchlist_of_the_command(home, code, meigara):
    starred = draw(home, "stock", code=code, since=5).press("Watch")
    assert f"★ {code}" in starred.text and "since=5" in str(starred.answer.url)
    assert f"jp {code}" in meigara("watch").out
    assert f"★ {code}" not in starred.press("Stop watching").text
    assert f"jp {code}" not in meigara("watch").out


def test_a_star_during_a_night_says_that_nothing_changed(home, code, meigara):
    with Workspace.load(home).lock("run"):
        refused = draw(home, "stock", code=code).press("Watch")
    assert refused.answer.status_code == 409 and "Nothing was changed" in refused.text
    assert code not in meigara("watch").out


def test_only_its_own_forms_write(home, code, meigara):
    client, form = client_of(home), {"page": "stock", "market": "jp", "code": code, "watch": "yes"}
    for origin in ("https://site.example", "http://127.0.0.1:3000", "null", None):
        headers = {"origin": origin} if origin else {}
        assert client.post("/", data=form, headers=headers).status_code == 403
    own = {"origin": ORIGIN}
    assert client.post("/", data=form | {"more": "x" * 70_000}, headers=own).status_code == 413
    assert client.post("/", data=form | {"page": "costs"}, headers=own).status_code == 405
    assert client.get("/", params=form).status_code == 200
    assert code not in meigara("watch").out


def test_another_site_may_link_to_a_page_but_not_load_it(scene):  # noqa: F811
    def status(destination):
        headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": destination}
        return client_of(scene.home).get("/?page=costs", headers=headers).status_code

    assert list(map(status, ("document", "image", "script", "iframe"))) == [200, 403, 403, 403]


def test_a_saved_screen_is_the_commands_and_one_that_is_replaced_is_told(home, meigara):
    page = draw(home, "screen").press("Save", formula="pbr < 2", top="5", name="cheap")
    listed = json.loads(meigara("screen", "cheap", "--format", "json").out)
    assert [row["code"] for row in listed] == [row["code"] for row in page.download()]
    assert [(row["market"], row["pbr"] < 2) for row in listed] == [("jp", True)] * 5
    again = page.click("cheap").press("Save", formula="pbr < 1")
    assert '"where": "pbr < 2"' in again.text
    assert Workspace.load(home).settings.screens["cheap"]["where"] == "pbr < 1"


def test_a_faulty_screen_is_not_saved_and_stays_in_its_box(home):
    for typed in ({"formula": "pbrr < 1", "name": "a"}, {"formula": "pbr < 1", "name": "a b"}):
        refused = draw(home, "screen").press("Save", **typed)
        assert refused.answer.status_code == 400
        assert typed["formula"] in [given.get("value") for _, given in refused.tags]
    assert not Workspace.load(home).settings.screens
    assert "▶pbrr" in draw(home, "screen", formula="pbrr < 1", format="csv").answer.text


def test_a_backtest_is_the_commands_and_counts_as_tried_only_when_the_user_asks(home, meigara):
    def tried():
        return len(list(home.glob("data/backtests/tried/*")))

    asked = {"page": "backtest", "formula": "pbr < 3", "top": 3, "from": "2026-01-05"}
    for headers in (
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"},
        {"referer": "https://site.example/"},
    ):
        assert (
            "nothing has been run" in client_of(home).get("/", params=asked, headers=headers).text
        )
    guess = {"sec-fetch-site": "none", "sec-purpose": "prefetch;prerender"}
    assert client_of(home).get("/", params=asked, headers=guess).status_code == 503
    assert "“1.5.2” cannot be read" in draw(home, **asked, cost_percent="1.5.2").text
    assert not draw(home, "backtest").charts and tried() == 0

    page = draw(home, **asked, every="x").press("Run", every="5", cost_percent="0.3")
    assert page.charts and tried() == 1
    rules = ("--top", 3, "--from", "2026-01-05", "--every", 5, "--cost", 0.003, "--market", "jp")
    printed = json.loads(meigara("backtest", "pbr < 3", *rules, "--format", "json").out)
    assert page.click("JSON").answer.json() == printed and tried() == 1
