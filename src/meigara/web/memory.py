"""Remembering what is too slow to read at each click, until the workspace changes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from typing import Any, TypeVar

from meigara.storage.store import DATABASE_FILE
from meigara.workspace import Workspace

_MOST = 32
_Answer = TypeVar("_Answer")


class Memory:
    """The latest answers, all about one state of the workspace."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._state: object = None
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()

    def answer(self, state: object, question: Hashable, read: Callable[[], _Answer]) -> _Answer:
        """What `read` gave for this question in this state, or gives now."""
        with self._lock:
            if state != self._state:
                self._state, self._answers = state, OrderedDict()
            answers = self._answers
            if question in answers:
                answers.move_to_end(question)
                known: _Answer = answers[question]
                return known
        found = read()
        with self._lock:
            answers[question] = found
            if len(answers) > _MOST:
                answers.popitem(last=False)
        return found


def state_of(workspace: Workspace) -> list[object]:
    """Something that differs after any write or edit of the settings. Take it before reading.

    Every write passes through SQLite, which lists the Parquet files too. A reader may leave an
    empty log behind, and that is no change.
    """
    state: list[object] = [workspace.settings.model_dump(exclude={"report": {"language"}})]
    database = [workspace.data_dir / name for name in (DATABASE_FILE, f"{DATABASE_FILE}-wal")]
    # The rubric and the prompts decide which evaluations are marked as older.
    edited = sorted([*workspace.home.glob("*.toml"), *workspace.home.glob("prompts/*/*.md")])
    for path in (*database, *edited):
        with suppress(FileNotFoundError):
            file = path.stat()
            state += [(file.st_ino, file.st_size, file.st_mtime_ns)] if file.st_size else []
    return state
