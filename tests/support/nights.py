"""The default market after one night on the rules track."""

import shutil

import pytest
from tests.support.markets import LAST, load_market
from tests.support.scenes import built_once

from meigara.night.night import run_night
from meigara.workspace import Workspace


@built_once
def _one_night(home):
    workspace = Workspace.load(home, {"evaluator": {"backend": "rules"}})
    load_market(workspace)
    run_night(workspace, "jp", LAST)
    return workspace


def one_night(tmp_path_factory):
    """The workspace itself, which is only to be read."""
    return _one_night(tmp_path_factory.getbasetemp() / "one-night")


@pytest.fixture
def after_a_night(workspace, tmp_path_factory):
    """`workspace`, made a copy of it."""
    shutil.copytree(one_night(tmp_path_factory).home, workspace.home)
