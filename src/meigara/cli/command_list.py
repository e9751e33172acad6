"""Every command, under the job that it does. Only the one that is run is loaded."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# Each command's module in this folder, and a line for `--help` that fits 80 columns.
JOBS = {
    "Start": {
        "demo": ("start", "Try everything on invented companies."),
        "init": ("start", "Make a workspace."),
        "import": ("importing", "Load your own files."),
        "sync": ("sync", "Fetch new data from the market's source."),
        "first-pass": ("first_pass", "Evaluate every passing stock once."),
        "run": ("nights", "Run a night: score, evaluate, rank and report."),
    },
    "Read the night": {
        "report": ("results", "Find the morning's report, or print its digest."),
        "top": ("results", "Show the ranking."),
        "results": ("results", "Show who reported results or revised a forecast."),
        "dashboard": ("dashboard", "Browse it all in a web browser."),
    },
    "Your portfolio": {
        "portfolio": ("portfolio", "Import and value what you hold."),
        "watch": ("watch", "Keep a list of stocks that come first."),
        "thesis": ("thesis", "Say why you own a stock, and what would prove you wrong."),
    },
    "Research a company": {
        "explain": ("results", "Say where a stock stands, and why."),
        "filings": ("filings", "Read, compare and search filings."),
        "review": ("review", "Have the model write a note on one company."),
        "relations": ("relations", "See, confirm or reject competitors and themes."),
    },
    "Test an idea": {
        "screen": ("screen", "List the stocks that match a formula."),
        "backtest": ("backtest", "Show what a screen would have made, and if it was luck."),
        "sweep": ("sweep", "Replay a grid of settings."),
        "sql": ("sql", "Query the views, read-only."),
    },
    "Is it any good?": {
        "replay": ("nights", "Run past nights for free, to get a record."),
        "scorecard": ("scorecard", "Show whether the scores have predicted anything."),
        "gate": ("scorecard", "Check whether the learned weights should rank."),
        "bench": ("bench", "Measure a model or an agent."),
    },
    "Run unattended": {
        "serve": ("unattended", "Run the nights on schedule."),
        "status": ("unattended", "Show the last runs, and what needs attention."),
        "doctor": ("unattended", "Check the settings, keys, store, disk and targets."),
        "costs": ("costs", "Show what the model has cost."),
        "backup": ("backup", "Archive the store now."),
    },
    "Check and mend": {
        "check": ("check", "List doubtful data."),
        "confirm": ("check", "Accept a doubtful close or figure as real."),
        "verify": ("verify", "Check a stored day."),
        "forget": ("importing", "Remove a stock's or a market's data."),
        "recompute": ("importing", "Compute outcomes again from corrected prices."),
        "restore": ("backup", "Put a backup back."),
    },
    "Your AI agent": {
        "mcp": ("assistant", "Serve your agent over MCP."),
        "approve": ("assistant", "Allow or refuse what it asks to do."),
    },
}
_MODULES = {name: module for job in JOBS.values() for name, (module, _) in job.items()}


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        group = typer.Typer(rich_markup_mode=None)
        group.add_typer(import_module(f"{__package__}.{_MODULES[name]}").commands)
        return typer.main.get_group(group).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class ByJob(TyperGroup):
    """The top-level command."""

    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for job, commands in JOBS.items():
            lines = [(name.ljust(width), line) for name, (_, line) in commands.items()]
            with formatter.section(job):
                formatter.write_dl(lines)
