"""What can be wrong with a formula, and where."""

from meigara.errors import InputError
from meigara.render.wording import ENGLISH, Wording

_SHOWN_AROUND = 40


class FormulaError(InputError):
    """A fault at character `at` of `text`. `kind` names its sentence under `formula.error`."""

    def __init__(self, kind: str, text: str, at: int, /, **figures: object) -> None:
        self.kind, self.text, self.at, self.figures = kind, text, at, figures
        super().__init__(self.worded(ENGLISH))

    def worded(self, words: Wording) -> str:
        """One line: the cause, the place, and the nearest name if there is one."""
        before, after = self.text[: self.at], self.text[self.at :]
        if len(before) > _SHOWN_AROUND:
            before = "…" + before[-_SHOWN_AROUND:]
        if len(after) > _SHOWN_AROUND:
            after = after[:_SHOWN_AROUND] + "…"
        return words.joined(
            words(f"formula.error.{self.kind}", **self.figures),
            words("formula.nearest", **self.figures) if self.figures.get("nearest") else None,
            words("formula.place", at=self.at + 1, marked=f"{before}▶{after}"),
        )
