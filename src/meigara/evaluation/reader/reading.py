"""One company's way through the reader: what is yet to be read, and the notes so far."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from meigara.evaluation.dossier import Dossier
from meigara.evaluation.evidence.quotes import check_quote, units_in
from meigara.evaluation.messages import Origin, Remark, Reply, Request, Role
from meigara.evaluation.reader import parts
from meigara.evaluation.reader.notes import FilingNotes, Note, PartRead, weightiest
from meigara.evaluation.results import FilingRead
from meigara.evaluation.roles import forms, tasks
from meigara.evaluation.roles.conversation import Conversation
from meigara.evaluation.roles.role_set import RoleSet
from meigara.filings.documents import Filing, Passage

# Beside its passages a request holds the prompt, and on a retry the refused answer.
_TOKENS_BESIDE = 20_000
_NONE_STANDS = (
    "notes: no quote stands in the passage that it cites, with the note's figures in it. Copy the "
    "words exactly, and give the passage's `id` as `cites`."
)
# A part's notes, and how many others were dropped.
_Found = tuple[tuple[Note, ...], int]


@dataclass(frozen=True)
class FilingText:
    """A filing, and those of its passages that no amendment has replaced."""

    filing: Filing
    passages: Sequence[Passage]


class Reading:
    """It does no I/O, but hands each part to `keep` as soon as it is read.

    1. Passages that an `earlier` part covers are never sent again. A part that a model failed on
       is tried again only under another model or prompt.
    2. A note whose quote or figure does not stand is dropped and counted. The part is retried
       only if that leaves no note at all.
    3. After an outage or a rejection the rest is left for the company's next review.
    """

    def __init__(
        self,
        dossier: Dossier,
        role_set: RoleSet,
        texts: Sequence[FilingText] = (),
        earlier: Sequence[PartRead] = (),
        keep: Callable[[PartRead], None] = lambda _: None,
    ) -> None:
        self.read = list(earlier)
        self._dossier, self._role_set, self._texts, self._keep = dossier, role_set, texts, keep
        self._to_read: deque[tuple[list[Passage], Conversation[_Found]]] = deque()
        if role := role_set.reader:
            for text in texts:
                for part in parts.split(self._unread(text, role.origin), self._part_bytes(role)):
                    self._to_read.append((part, self._conversation(role, text.filing, part)))

    @property
    def conversation(self) -> Conversation[_Found] | None:
        """That of the part whose turn it is, or None when the reading is over."""
        return self._to_read[0][1] if self._to_read else None

    @property
    def bytes_to_come(self) -> int:
        """How much the notes that are yet to be taken may add to the scorer's input."""
        if not self._to_read:
            return 0
        taken = sum(note.size for each in self.notes_for_scorer() for note in each.notes)
        return self._role_set.settings.filings.notes_bytes - taken

    def requests_to_come(self) -> list[Request]:
        return [conversation.request() for _, conversation in self._to_read]

    def take(self, origin: Origin, reply: Reply) -> Remark:
        """Move on by one reply."""
        part, conversation = self._to_read[0]
        remark = conversation.take(origin, reply)
        if conversation.is_open:
            return remark
        answer, setback = conversation.answer, conversation.setback
        if not answer and setback and setback.cause not in ("invalid", "refusal"):
            self.end()
            return remark
        numbers = tuple(each.passage for each in part)
        notes, dropped = answer.result if answer else ((), 0)
        by = (origin.model, origin.prompt_version)
        self.read.append(PartRead(part[0].filing_id, numbers, *by, notes, dropped, not answer))
        self._keep(self.read[-1])
        self._to_read.popleft()
        return remark

    def end(self) -> None:
        """Go on with the notes that there are."""
        self._to_read.clear()

    def notes(self) -> list[FilingNotes]:
        """Every note on a passage that is in force, by filing."""
        return self._by_filing(lambda _: True)

    def notes_for_scorer(self) -> list[FilingNotes]:
        """The weightiest of them that fit the scorer's allowance, and none on the share price."""
        in_force = {note for each in self.notes() for note in each.notes}
        usable = (
            [note for note in part.notes if note in in_force and not note.tells_the_price]
            for text in self._texts
            for part in self._parts_of(text)
        )
        chosen = weightiest(usable, self._role_set.settings.filings.notes_bytes)
        return self._by_filing(chosen.__contains__)

    def _by_filing(self, is_wanted: Callable[[Note], bool]) -> list[FilingNotes]:
        found = []
        for text in self._texts:
            read = [part for part in self._parts_of(text) if not part.is_failed]
            covered = {number for part in read for number in part.passages}
            names, filing = {each.reference for each in text.passages}, text.filing
            notes = (x for part in read for x in part.notes if x.cites in names and is_wanted(x))
            unread = sum(each.passage not in covered for each in text.passages)
            share = 1 - unread / len(text.passages)
            about = (filing.filing_id, filing.kind, filing.date, filing.period_end, filing.url)
            found.append(FilingNotes(FilingRead(*about, round(share, 4)), tuple(notes)))
        return found

    def _parts_of(self, text: FilingText) -> list[PartRead]:
        own = (part for part in self.read if part.filing_id == text.filing.filing_id)
        return sorted(own, key=lambda part: part.passages)

    def _unread(self, text: FilingText, by: Origin) -> list[Passage]:
        done = {
            number
            for part in self._parts_of(text)
            if not part.is_failed
            or (part.model, part.prompt_version) == (by.model, by.prompt_version)
            for number in part.passages
        }
        return [each for each in text.passages if each.passage not in done]

    def _part_bytes(self, role: Role) -> int:
        """No token is shorter than a byte, so a part this size never pays a long prompt's price."""
        most = self._role_set.settings.filings.part_bytes
        long = self._role_set.tariff.price(role.origin.model).long_prompt_tokens
        return min(most, max(long - _TOKENS_BESIDE, long // 2)) if long else most

    def _conversation(
        self, role: Role, filing: Filing, part: Sequence[Passage]
    ) -> Conversation[_Found]:
        code, task = self._dossier.code, tasks.reading(self._dossier, filing, part)
        judge = partial(_judge, code, {each.reference: each.text for each in part})
        return Conversation(role, code, task, judge, self._role_set.settings)


def _judge(code: str, passages: Mapping[str, str], text: str, _: Sequence[Reply]) -> _Found:
    given, notes = forms.read(forms.ReaderForm, text, code).notes, {}
    for each in given:
        passage = passages.get(each.cites, "")
        found = check_quote(each.claim, each.quote, passage)
        if found.status == "verified":
            notes[each] = Note(each.claim, each.cites, found.quote, " ".join(units_in(passage)))
    if given and not notes:
        raise forms.InvalidReplyError(_NONE_STANDS, "contradicted")
    return tuple(notes.values()), len(set(given)) - len(notes)
