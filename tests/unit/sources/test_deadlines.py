import pytest
from tests.support.loopback import TRICKLE

from meigara.errors import SourceError
from meigara.sources import service


@pytest.mark.parametrize(
    ("market", "server", "path"),
    [("jp", "jquants", "daily?date"), ("us", "edgar", "tickers"), ("us", "yahoo", "chart")],
)
def test_a_reply_that_trickles_in_is_given_up(live, monkeypatch, market, server, path):
    live.add_us("ZZA")
    live.sync("us", "2025-07-25")
    slow = getattr(live, server)
    slow.requests.clear()
    slow.fail(path, TRICKLE)
    monkeypatch.setattr(service, "MAX_CALL_SECONDS", 0.5)
    with pytest.raises(
        SourceError, match=r"took over 0\.5 seconds|0 loaded, 0 unknown, 1 to retry"
    ):
        live.sync(market, "2025-07-28")
    assert len(slow.asked(path)) == 1
