import io
import sys

import polars as pl
import pytest

from meigara.cli import main
from meigara.cli.common import confirm
from meigara.errors import InputError, MeigaraError
from meigara.reporting.rows import as_csv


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
    assert as_csv(pl.DataFrame({"=1+1": [2]})) == "'=1+1\n2"


def test_a_question_is_answered_at_a_terminal_or_by_yes(monkeypatch, typed):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    with pytest.raises(InputError, match=r"Forget it\? .* --yes"):
        confirm("Forget it?", yes=False)
    confirm("Forget it?", yes=True)
    typed("y\n\n")
    confirm("Forget it?", yes=False)
    with pytest.raises(MeigaraError, match="The answer was no"):
        confirm("Forget it?", yes=False)
