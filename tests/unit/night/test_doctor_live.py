"""`doctor --live`, against the loopback services."""

import pytest
from tests.support import edinet_server
from tests.support.live import serving
from tests.support.message_sink import MessageSink
from tests.support.messages_server import MessagesServer
from tests.support.views import rows


def lines(ran):
    return [" ".join(line.split()) for line in ran.out.splitlines() if line.split()[1] == "live"]


def test_each_data_service_is_asked_and_a_refusal_does_not_hide_the_others(
    home, meigara, monkeypatch
):
    meigara("init")
    with serving(home) as live, edinet_server.EdinetServer() as edinet:
        invented = live.serve("jp", stocks=12, days=30)
        live.set_time(f"{invented.days[-1]}T19:00+09:00")
        live.add_us("ZZA")
        live.configure(more=f'sources.edinet.base_url = "{edinet.url}"')
        monkeypatch.setenv("EDINET_API_KEY", "a-wrong-key")
        ran = meigara("doctor", "--live")
    jquants, filings, sec, yahoo = lines(ran)
    assert jquants.startswith("ok live J-Quants: ")
    assert f"closes of {invented.days[-2]} came and parsed" in jquants
    assert filings.startswith("FAULT live EDINET: EDINET refused the key")
    assert sec.startswith("ok live SEC: 1 companies came and parsed, as ZZA")
    assert yahoo.startswith("ok live Yahoo: ")


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [('{"code": "0000"}', 0, "which parsed"), ("Hello", 1, "did not parse")],
)
def test_each_model_is_asked_once_within_five_cents_and_no_shared_target(
    home, workspace, meigara, text, code, said
):
    meigara("init")
    with MessagesServer() as claude, MessageSink() as mine, MessageSink() as shared:
        claude.connect(home)
        claude.agent = lambda body: ([{"type": "text", "text": text}], "end_turn")
        settings = f'notify.urls = ["{mine.url}"]\nnotify.targets.club.url = "{shared.url}"'
        (home / "meigara.toml").write_text(settings, "utf-8")
        ran = meigara("doctor", "--live")
    models = [call.body["model"] for call in claude.calls]
    assert (ran.code, len(models)) == (code, len(set(models)))
    assert [said in line for line in lines(ran)] == [True] * len(models) != []
    ((count, usd),) = rows(workspace, "SELECT count(*), sum(cost_usd) FROM llm_calls")
    assert (count, usd) == (len(models), pytest.approx(claude.billed_usd))
    assert 0 < usd < 0.05
    assert (mine.titles, shared.requests) == (["Meigara test"], 0)
