from datetime import time

from meigara.settings import load_settings


def test_case_and_width_make_no_difference_to_a_value_unless_it_is_free_text(home, monkeypatch):
    home.mkdir()
    (home / "meigara.toml").write_text(
        """Report.language = "JA"
        markets.jp.source = "JQuants"
        assistant.markets = ["ＵＳ"]
        signals.ichimoku = "Shown"
        schedule.jp = "１９：３０"
        evaluator.scorer.model = "My-Model"
        """,
        encoding="utf-8",
    )
    monkeypatch.setenv("MEIGARA_EVALUATOR__BACKEND", "Ｒｕｌｅｓ")
    monkeypatch.setenv("MEIGARA_EVALUATOR__BUDGET__DAILY_USD", "２．５")
    monkeypatch.setenv("MEIGARA_NOTIFY__ATTACH_REPORT", "ＦＡＬＳＥ")
    got = load_settings(home)
    assert (got.report.language, got.markets.jp.source) == ("ja", "jquants")
    assert (got.assistant.markets, got.signals["ichimoku"]) == (("us",), "shown")
    assert (got.schedule.jp, got.notify.attach_report) == (time(19, 30), False)
    assert (got.evaluator.backend, got.evaluator.budget.daily_usd) == ("rules", 2.5)
    assert got.evaluator.scorer.model == "My-Model"
