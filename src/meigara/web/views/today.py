"""The morning's report, under a warning if a night has failed since or the data is stale."""

from dataclasses import replace

from meigara.night.health.page import problem_notices
from meigara.night.health.status import run_problems
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.page import morning_page
from meigara.render.page import Page
from meigara.web.visit import Visit


def show(visit: Visit) -> Page:
    """A failure in any market is told, but old data only in this one."""
    day, words = visit.day, visit.words
    question = ("briefing", day.day, words.language)
    briefing = visit.remembered(question, lambda: read_briefing(day))
    problems = [
        problem
        for problem in run_problems(visit.workspace, visit.store)
        if problem.market == visit.market or problem.kind not in ("old_data", "not_run")
    ]
    if day.day != visit.days[0]:
        problems = []
    if any(problem.kind == "old_data" for problem in problems):
        # The alert is newer than the night's own note of the same, and gives the remedy.
        briefing = replace(briefing, notes=[x for x in briefing.notes if x.kind != "old_data"])
    alerts = problem_notices(problems, words)
    return morning_page(briefing, words, is_brief=True, alerts=alerts)
