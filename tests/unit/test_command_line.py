import io
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from meigara.cli import main
from meigara.cli.common import confirm
from meigara.errors import InputError, MeigaraError
from meigara.render.rows import csv_text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["topp"], "Did you mean 'top'? See `meigara --help`."),
        (["top", "--market", "xx"], "'--market': 'xx' is not one of 'jp', 'us'."),
        (["replay"], "Choose from: jp, us. See `meigara replay --help`."),
        (["import", "--market", "jp", "no\x1b[2J\nfile"], "no[2J file"),
    ],
)
def test_a_wrong_argument_is_one_line(meigara, arguments, cause):
    ran = meigara(*arguments)
    (line,) = ran.err.splitlines()
    assert (ran.code, line[:7]) == (2, "Error: ")
    assert cause in line


def test_a_legacy_code_page_gets_look_alikes(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(pipe := io.BytesIO(), "cp932"))
    with pytest.raises(SystemExit):
        main(["top", "--date", "•銘柄–🙂"])
    assert "'-銘柄-?'" in pipe.getvalue().decode("cp932")


def test_a_heading_is_no_formula():
    assert "".join(csv_text([pl.DataFrame({"=1+1": [2]})])) == "'=1+1\n2\n"


def test_a_question_is_answered_at_a_terminal_or_by_yes(monkeypatch, typed):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    with pytest.raises(InputError, match=r"Forget it\? .* --yes"):
        confirm("Forget it?", yes=False)
    confirm("Forget it?", yes=True)
    typed("y\n\n")
    confirm("Forget it?", yes=False)
    with pytest.raises(MeigaraError, match="The answer was no"):
        confirm("Forget it?", yes=False)


def version_into(output):
    command = [sys.executable, "-m", "meigara", "--version"]
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_line():
    with Path("/dev/full").open("wb") as full:
        ran = version_into(full)
    said = "Error: No space left on device. Check where the output goes.\n"
    assert (ran.returncode, ran.stderr) == (1, said)


@pytest.mark.skipif(os.name != "posix", reason="Windows tells of a closed pipe otherwise")
def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ran = version_into(writer)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (1, "")


def test_running_out_of_memory_is_one_line(meigara, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("meigara.workspace.load_settings", exhausted)
    ran = meigara("top")
    assert (ran.code, ran.err.count("\n"), "The memory ran out" in ran.err) == (1, 1, True)
