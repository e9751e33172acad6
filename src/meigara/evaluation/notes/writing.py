"""One note's way through the roles: the reader if need be, then the writer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from meigara.evaluation.messages import Reply, Request, Setback
from meigara.evaluation.notes.brief import Brief
from meigara.evaluation.notes.checking import checked
from meigara.evaluation.reader.reading import Reading
from meigara.evaluation.results import Claim
from meigara.evaluation.roles import forms
from meigara.evaluation.roles.conversation import Conversation
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet

_UNREAD = Setback("no_data", "It has no figures, and its filings could not be read.")


class Writing(Review):
    """A review with the writer in the scorer's place, so that it is sent and paid for as one."""

    def __init__(
        self,
        brief: Brief,
        role_set: RoleSet,
        filings: Reading | None = None,
        occasion: str | None = None,
    ) -> None:
        super().__init__(brief.dossier, role_set, filings=filings)
        self._brief, self.occasion = brief, occasion
        self.request_key = brief.request_key(role_set.scorer)

    @property
    def brief(self) -> Brief:
        """With the reader's notes so far."""
        return self._brief.with_notes(self.dossier.filings)

    @property
    def extraction(self) -> None:
        return None

    @cached_property
    def scoring(self) -> Conversation[Any]:
        """The writer's conversation. Its result is the form and its checked claims."""
        role_set, brief = self.role_set, self.brief
        conversation = Conversation(
            role_set.scorer,
            self.dossier.code,
            brief.task(role_set.language),
            self._read_note,
            role_set.settings,
        )
        if not (self.dossier.figures or brief.material().passages):
            conversation.close(_UNREAD)
        return conversation

    def requests_to_come(self) -> list[Request]:
        if not self.is_researching:
            return [self.scoring.request()] if self.conversation else []
        task = self.brief.task(self.role_set.language) + " " * self._filings.bytes_to_come
        return [*self._filings.requests_to_come(), Request(self.role_set.scorer, task)]

    def _read_note(self, text: str, _: Sequence[Reply]) -> tuple[forms.NoteForm, tuple[Claim, ...]]:
        form, brief = forms.read(forms.NoteForm, text, self.dossier.code), self.brief
        return form, checked(form, brief.material(), is_asked=bool(brief.question))
