import pytest
from tests.support.screening import Screened


@pytest.fixture
def market(workspace, store):
    return Screened(workspace, store)
