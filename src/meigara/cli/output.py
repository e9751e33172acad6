"""Showing a command's pages in the format asked for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from meigara.errors import InputError

if TYPE_CHECKING:
    from meigara.render.page import Page


def show(pages: Page | Sequence[Page], form: str = "text", out: Path | None = None) -> None:
    """Print a page, or one for each market, as text, CSV or JSON. `out` takes the last two."""
    each = pages if isinstance(pages, Sequence) else [pages]
    if form == "text":
        from rich.console import Console

        from meigara.render.terminal import print_page

        console = Console(markup=False, emoji=False, highlight=False)
        for at, page in enumerate(each):
            typer.echo(nl=at > 0)
            print_page(console, page)
        return
    from meigara.render.data import as_csv, as_frame, as_json

    if form == "csv":
        content = as_csv(*each)
    else:
        content = f"{as_json(*each, is_array=each is pages)}\n".encode()
    if out is None:
        return typer.echo(content, nl=False)
    try:
        out.expanduser().write_bytes(content)
    except OSError as error:
        mend = "Close it in Excel, or name another file"
        mend = mend if out.expanduser().parent.is_dir() else "Make its folder first"
        raise InputError(f"Could not write {out}: {error.strerror}. {mend}.") from error
    typer.echo(each[0].words("output.written", count=as_frame(each).height, path=out))


def save(page: Page, path: Path) -> Path:
    """Write a page as one HTML file, in a folder that is made if need be."""
    from meigara.render.html import as_html

    path = path.expanduser().resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(as_html(page), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror}. Name another folder with --out."
        ) from error
    return path
