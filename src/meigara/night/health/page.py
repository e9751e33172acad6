"""How the workspace is doing, and how each night went."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, tzinfo

from meigara.night.health.status import MarketStatus, Problem, Status
from meigara.pages.morning.overview import note_text
from meigara.render.page import Block, Cell, Column, Link, Notice, Page, Section, Table, Text, Tone
from meigara.render.wording import Wording
from meigara.storage.runs import Note, Run

_TONES: dict[str, Tone] = {"completed": "good", "failed": "bad", "running": "warning"}
_LABELLED = [Column("label", ""), Column("text", "")]


def status_page(status: Status, words: Wording, *more: Block) -> Page:
    """What needs attention in any market, then each market, what they share, and any `more`."""
    return Page(
        words("status.title"),
        words,
        [
            *problem_notices(status.problems, words),
            None if status.problems else Text(words("status.sound"), "good"),
            *(_market(each, status.is_serving, words) for each in status.markets),
            _workspace(status, words),
            *more,
        ],
    )


def problem_notices(problems: Iterable[Problem], words: Wording) -> list[Notice]:
    """Each problem with its market, its stored cause and its mend, leading to the runs."""
    notices = []
    for problem in problems:
        wrong, mend = problem.worded(words)
        where = f"{words.label('market', problem.market)}: " if problem.market else ""
        link = Link("runs", {"market": problem.market} if problem.market else {})
        cause = Text(problem.detail or "", is_outside=True)
        notices.append(Notice((Text(where + wrong, "strong", link=link), cause, mend)))
    return notices


def runs_section(
    runs: Sequence[Run], notes: Mapping[date, Sequence[Note]], zone: tzinfo | None, words: Wording
) -> Section:
    """Some runs of one market, each with its cause of failure and its notes."""

    def row(run: Run) -> list[Cell]:
        own, said = notes.get(run.date, ()), []
        if run.status == "skipped":
            said.append(words("runs.closed"))
        elif run.cause and run.cause not in [note.message for note in own]:
            said += [words("runs.at_step", step=run.step), run.cause]
        said += [words.joined(note_text(note, words), note.figures.get("error")) for note in own]
        day = Link("today", {"market": run.market, "date": run.date})
        kind = (words(f"runs.kind.{run.kind}"), words(f"track.{run.track}"))
        return [
            Text(words.numbers.day(run.date), link=day if run.status == "completed" else None),
            Text(words(f"runs.status.{run.status}"), _TONES.get(run.status, "label")),
            words.listed(*kind, words("runs.forced") if run.forced else ""),
            f"{run.started_at.astimezone(zone):%Y-%m-%d %H:%M %Z}",
            Text(words.joined(*said), is_outside=True),
        ]

    keys = ("date", "status", "kind", "started", "notes")
    columns = [Column(key, words(f"runs.column.{key}")) for key in keys]
    return Section(
        "runs", words("runs.title"), [Table(columns, list(map(row, runs)), is_list=True)]
    )


def _market(market: MarketStatus, is_serving: bool, words: Wording) -> Section:
    def line(run: Run) -> str:
        status = words(f"runs.status.{run.status}")
        status = words("status.at_step", status=status, step=run.step) if run.step else status
        kind = "" if run.kind == "night" else f" ({words(f'runs.kind.{run.kind}')})"
        return f"{run.date} {status}{kind}"

    at, age = market.next_run_at, market.data_age_days
    prices = words(f"status.{'behind' if age else 'current'}", day=market.newest_prices, days=age)
    rows = {
        "last_runs": list(map(line, market.last_runs)),
        "next_run": [words(f"status.{'at' if is_serving else 'unserved'}", day=at.date(), at=at)],
        "prices": [prices] if market.newest_prices else [],
    }
    if backlog := market.backlog:
        lines = (
            words("status.in_line", count=count, line=words.label("wait.line", line))
            for line, count in backlog.lines.items()
        )
        rows["backlog"] = [words("status.waiting", count=backlog.waiting), *lines]
        covered = backlog.coverage
        key = "covered_on" if covered.on else "never_covered" if covered.waiting else "covered"
        rows["coverage"] = [words(f"status.{key}", **vars(covered))]
    return Section(market.market, words.label("market", market.market), [_labelled(rows, words)])


def _workspace(status: Status, words: Wording) -> Section:
    budget, last = status.budget, status.last_backup
    rows = {
        "budget": [words("status.left", left=budget.left_usd, cap=budget.cap_usd)],
        "unsent": [f"{m.kind} {m.market} {m.date} → {m.target}: {m.status}" for m in status.unsent],
        "backup": [words("status.at", day=last.taken_at.date(), at=last.taken_at), str(last.path)]
        if last
        else [],
    }
    return Section("workspace", words("status.workspace"), [_labelled(rows, words)])


def _labelled(texts: Mapping[str, Sequence[str]], words: Wording) -> Table:
    rows = [
        ["" if at else words(f"status.{key}"), text]
        for key, own in texts.items()
        for at, text in enumerate(own or [words("status.none")])
    ]
    return Table(_LABELLED, rows)
