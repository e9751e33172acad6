from datetime import UTC, datetime

import pytest
from tests.support.clocks import simulated_clock
from tests.support.files import Importer

from meigara.errors import InputError


@pytest.fixture
def files(workspace, tmp_path):
    """An importer at noon in Tokyo on Monday 2026-03-02."""
    with simulated_clock(datetime(2026, 3, 2, 3, tzinfo=UTC)):
        yield Importer(workspace, tmp_path / "in")


@pytest.fixture
def refusal(files):
    """The one-line error for a file, which must leave no store behind."""

    def refuse(content, *arguments, **options):
        with pytest.raises(InputError) as refused:
            files.load(content, *arguments, **options)
        assert not files.workspace.data_dir.exists()
        assert "\n" not in str(refused.value)
        return str(refused.value)

    return refuse
