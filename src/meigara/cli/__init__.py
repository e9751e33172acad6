"""The `meigara` command line."""

import atexit
import codecs
import gc
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from meigara.cli.command_list import ByJob
from meigara.cli.common import say
from meigara.errors import OUT_OF_MEMORY, MeigaraError

# For the marks in our own sentences that a legacy code page, such as cp932, may lack.
_LOOK_ALIKES = {"–": "-", "−": "-", "·": "/", "•": "-", "⚠": "!", "★": "*", "→": "->", "¥": "JPY "}

app = typer.Typer(
    cls=ByJob,
    help="Nightly stock evaluation for Tokyo and US markets. New here? Try `meigara demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 100, "help_option_names": ["--help", "-h"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(version("meigara"))
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    home: Annotated[
        Path,
        typer.Option(envvar="MEIGARA_HOME", metavar="DIR", file_okay=False, help="The workspace."),
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    context.obj = home


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Exit 0 on success or a skip, 2 for wrong input, 1 for failed work."""
    _start_quickly()
    codecs.register_error("look_alike", _look_alike)
    for stream in (sys.stdout, sys.stderr):
        # A console or pipe in a legacy code page must not end a run over one character.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="look_alike")
    try:
        sys.exit(app(arguments, prog_name="meigara", standalone_mode=False) or 0)
    except MeigaraError as error:
        _fail(str(error), error.exit_code)
    except typer.Abort:
        _fail("There was no answer, so nothing was done.", 1)
    except typer.TyperException as error:
        _fail_with_usage(error)
    except MemoryError:
        _fail(OUT_OF_MEMORY, 1)
    except OSError as error:
        mend = f"Check {error.filename}" if error.filename else "Check where the output goes"
        _fail(f"{error.strerror or error}. {mend}.", 1)
    finally:
        _drop_unwritable_output()


def _start_quickly() -> None:
    # Looking for garbage among all that is imported, again and again and once more at the exit,
    # would be a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Pydantic would read every installed package's metadata in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Numpy would start threads that spin while they wait, and nothing here needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _drop_unwritable_output() -> None:
    """Python would try to write it again at exit, and print that failure too."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail_with_usage(error: typer.TyperException) -> NoReturn:
    """A wrong argument in one line, like any other error. A bare group gives its help instead."""
    message = error.format_message()
    if message.startswith("Usage:"):
        typer.echo(message, err=True)
        sys.exit(error.exit_code)
    context = getattr(error, "ctx", None)
    message = " ".join(message.replace("Value error, ", "").split())
    message += "" if message.endswith((".", "?")) else "."
    command = context.command_path if context else "meigara"
    _fail(f"{message} See `{command} --help`.", error.exit_code)


def _fail(message: str, exit_code: int) -> NoReturn:
    with suppress(OSError):
        say(f"Error: {message}", err=True)
    sys.exit(exit_code)


def _look_alike(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return _LOOK_ALIKES.get(error.object[error.start], "?"), error.start + 1
