"""Settings for evaluations and what they may cost."""

from typing import Literal

from meigara.settings.section import Section

Track = Literal["rules", "model"]


class EvaluatorSettings(Section):
    """The `[evaluator]` table."""

    backend: Literal["anthropic", "claude-cli", "rules"]

    @property
    def track(self) -> Track:
        """The track that this backend's evaluations belong to. Tracks never mix."""
        return "rules" if self.backend == "rules" else "model"
