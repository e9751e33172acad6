import pytest
from tests.support.message_sink import MessageSink


@pytest.fixture
def sink():
    with MessageSink() as opened:
        yield opened
