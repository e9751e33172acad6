"""A user's own rubric."""

POINTS = {
    "moat": 40,
    "growth": 20,
    "profitability": 20,
    "financial_strength": 10,
    "management": 10,
    "risk_deduction": 20,
}
OWN = '[grades]\n"優" = 80\n"良" = 50\n"可" = 0\n' + "".join(
    f"""
[categories.{name}]
points = {points}
question = "十年後も同じと言えるか。"
anchors = [{{ from = 8, text = "他社より強い。" }}, {{ from = 0, text = "見るべき点がない。" }}]
"""
    for name, points in POINTS.items()
)


def write_rubric(home, text=OWN):
    home.mkdir(exist_ok=True)
    (home / "rubric.toml").write_text(text, "utf-8")
