"""The scorecard and the gate, in the terminal and as a page."""

from collections.abc import Callable
from functools import partial

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from meigara.learning.gate.checklist import Gate
from meigara.learning.scorecard.figures import Scorecard
from meigara.learning.scorecard.layout import HeadlineAnswer, Layout, Table
from meigara.learning.scorecard.text import gate_advice, gate_line
from meigara.render.escaping import plain
from meigara.render.templated import render_page
from meigara.render.wording import Wording

_STYLES = {"pass": "green", "positive": "green", "fail": "red", "negative": "red", "wait": "yellow"}


def scorecard_page(card: Scorecard, words: Wording) -> str:
    """The scorecard as one self-contained HTML page."""
    return render_page(__package__, "scorecard.html.j2", words, layout=Layout(card, words))


def print_scorecard(console: Console, card: Scorecard, words: Wording) -> None:
    """The same sentences and tables as the page's, without its charts."""
    layout, say = Layout(card, words), _prose(console, words)
    answers = layout.answers()
    say(layout.title(), style="bold")
    say(layout.subtitle())
    for answer in answers:
        say("", _verdict(answer, words), answer.text, sep="\n")
    for section in layout.sections():
        say(f"\n== {section.title} ==", style="bold")
        say(*map(plain, section.sentences), sep="\n")
        for table in section.tables:
            say(f"\n{table.title}", style="bold")
            console.print(_grid(table))
            if table.note:
                say(table.note, style="dim")
    # By now the first lines have left the screen.
    say("", _verdict(answers[0], words), sep="\n")


def print_gate(console: Console, gate: Gate, words: Wording) -> None:
    """The checklist, then the setting to change and how to go back."""
    market, track = words.label("market", gate.market), words(f"scorecard.track.{gate.track}")
    console.print(words("gate.title", market=market, track=track, day=gate.day), style="bold")
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for line in gate.lines:
        verdict, claim, detail = gate_line(line, words)
        grid.add_row(verdict, claim, style=_STYLES[line.verdict])
        grid.add_row("", plain(detail))
    console.print("", grid, "")
    _prose(console, words)(*gate_advice(gate, words), sep="\n")


def _prose(console: Console, words: Wording) -> Callable[..., None]:
    # Japanese has no spaces to break at, so its lines are left for the terminal to fold.
    return partial(console.print, soft_wrap=words.language == "ja")


def _verdict(answer: HeadlineAnswer, words: Wording) -> Text:
    verdict = words(f"scorecard.answer.{answer.verdict}"), _STYLES.get(answer.verdict, "yellow")
    return Text.assemble(answer.question, " ", verdict, style="bold")


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    grid.add_column(overflow="fold")
    for head in table.heads:
        grid.add_column(head, justify="right", overflow="fold")
    group = ""
    for row in table.rows:
        if row.group != group:
            grid.add_row(group := row.group, style="italic")
        style = _STYLES.get(row.whisker.verdict) if row.whisker else None
        label = Padding.indent(plain(row.label), 1 if group else 0)
        grid.add_row(label, *row.cells, style=style)
    return grid
