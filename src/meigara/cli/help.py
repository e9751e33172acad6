"""`meigara --help`, with the commands grouped by the job that they do."""

from typing import Any

from typer.core import TyperGroup

# A line for each command, short enough for 80 columns. Its own `--help` says more.
JOBS = {
    "Start": {
        "demo": "Try everything on invented companies.",
        "init": "Make a workspace.",
        "import": "Load your own files.",
        "sync": "Fetch new data from the market's source.",
        "first-pass": "Evaluate every passing stock once.",
        "run": "Run a night: score, evaluate, rank and report.",
    },
    "Read the night": {
        "report": "Find the morning's report, or print its digest.",
        "top": "Show the ranking.",
        "results": "Show who reported results or revised a forecast.",
        "dashboard": "Browse it all in a web browser.",
    },
    "Your portfolio": {
        "portfolio": "Import and value what you hold.",
        "watch": "Keep a list of stocks that come first.",
        "thesis": "Say why you own a stock, and what would prove you wrong.",
    },
    "Research a company": {
        "explain": "Say where a stock stands, and why.",
        "filings": "Read, compare and search filings.",
        "review": "Have the model write a note on one company.",
        "relations": "See, confirm or reject competitors and themes.",
    },
    "Test an idea": {
        "screen": "List the stocks that match a formula.",
        "backtest": "Show what a screen would have made, and if it was luck.",
        "sweep": "Replay a grid of settings.",
        "sql": "Query the views, read-only.",
    },
    "Is it any good?": {
        "replay": "Run past nights for free, to get a record.",
        "scorecard": "Show whether the scores have predicted anything.",
        "gate": "Check whether the learned weights should rank.",
        "bench": "Measure a model or an agent.",
    },
    "Run unattended": {
        "serve": "Run the nights on schedule.",
        "status": "Show the last runs, and what needs attention.",
        "doctor": "Check the settings, keys, store, disk and targets.",
        "costs": "Show what the model has cost.",
        "backup": "Archive the store now.",
    },
    "Check and mend": {
        "check": "List doubtful data.",
        "confirm": "Accept a doubtful close or figure as real.",
        "verify": "Check a stored day.",
        "forget": "Remove a stock's or a market's data.",
        "recompute": "Compute outcomes again from corrected prices.",
        "restore": "Put a backup back.",
    },
    "Your AI agent": {
        "mcp": "Serve your agent over MCP.",
        "approve": "Allow or refuse what it asks to do.",
    },
}


class ByJob(TyperGroup):
    """The top-level command."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, lines in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), lines[name]) for name in lines if name in self.commands]
                )
