"""What the scorecard says, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from meigara.learning.breaks import Break
from meigara.learning.periods import Estimate
from meigara.learning.profit_calls.page import answer_card, evidence_section
from meigara.learning.scorecard.evidence import NAME_COLUMN, Evidence
from meigara.learning.scorecard.figures import (
    Contest,
    Fee,
    Scorecard,
    Scorer,
    Stretch,
    TopStocks,
    TrackCard,
)
from meigara.learning.scorecard.money_text import fee_against_lead, made, money_section
from meigara.learning.scorecard.text import claim, verdict_badge, weights_text
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Column,
    Grid,
    Page,
    Section,
    Table,
    Text,
)
from meigara.render.wording import Wording
from meigara.settings.evaluator import Track

_MOST_SCORERS = 10


def scorecard_page(card: Scorecard, words: Wording) -> Page:
    """The questions with their answers, then the evidence."""
    layout = Layout(card, words)
    lead, *others = (
        Card(each.question, [each.text], verdict_badge(each.verdict, words))
        for each in layout.answers()
    )
    *evidence, data, reading = layout.sections()
    if calls := card.profit_calls:
        others.append(answer_card(calls, words))
        evidence.append(evidence_section(calls, words))
    period = words("scorecard.subtitle", first=card.first_day, last=card.last_day, h=card.horizon)
    return Page(
        words("scorecard.title", market=words.label("market", card.market)),
        words,
        [Text(period, "muted"), lead, Grid(others), *evidence, data, reading],
        data=lambda: card,
    )


def lead_answer(card: Scorecard, words: Wording) -> str:
    """The first question and its answer, in one line."""
    lead = Layout(card, words).answers()[0]
    return f"{lead.question} {verdict_badge(lead.verdict, words)}"


@dataclass(frozen=True)
class HeadlineAnswer:
    """One of the questions at the top, and what the evidence allows one to say."""

    question: str
    verdict: str
    text: str


@dataclass(frozen=True)
class Layout:
    """A scorecard in one language."""

    card: Scorecard
    words: Wording

    def answers(self) -> list[HeadlineAnswer]:
        """First whether the ranking is any good, which without evaluations is the quant score's."""
        quant, tracks = self.card.quant.contest.rankings[0], self.card.tracks
        stretches = self.card.quant.stretches
        if not tracks:
            return [self._with_latest(self._lead(None, quant), "quant", stretches)]
        lead = self._lead(tracks[0].track, tracks[0].as_ranked)
        by_quant = self._in_money(self._answer("quant", quant.ic), None)
        answers = [
            self._with_latest(lead, "total", tracks[0].stretches),
            self._with_latest(by_quant, "quant", stretches),
        ]
        for card in tracks:
            if card is not tracks[0]:
                answer = self._answer("total", card.as_ranked.ic, card.track)
                answer = self._in_money(answer, card.track)
                answers.append(self._with_latest(answer, "total", card.stretches))
            answers.append(self._answer("learned", card.learned_gain, card.track))
            if card.fee:
                answers.append(self._fee_answer(card.fee))
        return answers

    def sections(self) -> list[Section]:
        tracks = [self._track(card) for card in self.card.tracks]
        money = money_section(self.card.money, self.card.top_n, self.words)
        return [money, *tracks, self._fee(), self._quant(), self._data(), self._reading()]

    def _lead(self, track: Track | None, ranking: TopStocks) -> HeadlineAnswer:
        text = claim("total" if track else "quant", ranking.ic, self.words)
        answer = HeadlineAnswer(self._say("question.lead"), ranking.ic.verdict, text)
        answer, money = self._in_money(answer, track), self.card.money
        left_out = 0 if track == "imported" else self.card.imported_evaluations
        text = self.words.joined(
            answer.text,
            self._say("money.survivors") if money and money.only_survivors else None,
            self._say(f"lead.{track or 'quant'}"),
            self._say("whose.left_out", count=left_out) if left_out else None,
        )
        return replace(answer, text=text)

    def _in_money(self, answer: HeadlineAnswer, track: Track | None) -> HeadlineAnswer:
        """Add what the top stocks made. A ranking whose top lagged gets no plain yes."""
        money = self.card.money
        held = money.of(track, "total" if track else "quant_score") if money else None
        if held is None:
            return answer
        is_mixed = answer.verdict == "positive" and held.lead.total <= 0
        text = self.words.joined(answer.text, made(held, self.card.top_n, self.words))
        return replace(answer, verdict="lagged" if is_mixed else answer.verdict, text=text)

    def _answer(self, key: str, estimate: Estimate, track: str = "rules") -> HeadlineAnswer:
        question = self._say(f"question.{key}", track=self._say(f"track.{track}"))
        return HeadlineAnswer(question, estimate.verdict, claim(key, estimate, self.words))

    def _with_latest(
        self, answer: HeadlineAnswer, key: str, stretches: Sequence[Stretch]
    ) -> HeadlineAnswer:
        """An answer that rests on days scored otherwise says so, and what the latest shows."""
        if answer.verdict == "too_early" or not any(each.ic.days for each in stretches[:-1]):
            return answer
        text = self.words.joined(
            answer.text,
            self._say("scoring.pooled", day=stretches[-1].first_day),
            self._say("scoring.since", claim=claim(key, stretches[-1].ic, self.words)),
        )
        return replace(answer, text=text)

    def _fee_answer(self, fee: Fee) -> HeadlineAnswer:
        paid = self.card.money.fee if self.card.money else None
        text = self.words.joined(
            claim("fee", fee.gain_over_rules, self.words),
            None
            if fee.verdict == "too_early"
            else claim("fee_quant", fee.gain_over_quant, self.words),
            fee_against_lead(paid, self.words) if paid else None,
            self._say("fee.spent", spent=fee.spent_usd),
        )
        is_mixed = fee.verdict == "positive" and paid is not None and not paid.is_earned
        return HeadlineAnswer(
            self._say("question.fee"), "unearned" if is_mixed else fee.verdict, text
        )

    def _section(
        self,
        key: str,
        title: str,
        said: Sequence[Block],
        contest: Contest,
        evidence: Sequence[Block],
    ) -> Section:
        """Its sentences stand alone while its tables would hold nothing but dashes."""
        none_yet = self._say("no_days", stocks=self.card.min_stocks, h=self.card.horizon)
        rest = evidence if contest.whole_return.days else [none_yet]
        return Section(key, self._say(title), [*said, *rest])

    def _track(self, card: TrackCard) -> Section:
        learner, contest = card.learner, card.contest
        weights = {
            self._evidence.name(f"{part}_score"): path for part, path in card.weights.items()
        }
        state = self._say(
            f"state.{learner.state}",
            updates=learner.updates,
            weights=weights_text(learner.weights, self.words),
        )
        charts = [
            self._evidence.cumulative(contest, card.breaks),
            self._evidence.chart("weights", weights, card.breaks, "share"),
        ]
        groups = [
            self._evidence.groups("tier", card.tiers, contest),
            self._evidence.groups("quintile", card.quintiles, contest),
        ]
        evidence: list[Block] = [
            Grid(charts),
            self._evidence.stretches(card.stretches),
            self._evidence.ics(card.ics),
            self._evidence.contest(contest),
            Grid(groups),
            self._evidence.weights(weights),
        ]
        said = [self._say(f"about.{card.track}"), *self._scorers(card), state]
        return self._section(card.track, f"track.{card.track}", said, contest, evidence)

    def _scorers(self, card: TrackCard) -> list[Block]:
        """Whose business scores a track's record is made of."""

        def line(each: Scorer) -> Text:
            who = self.words.listed(each.model, each.prompt_version) or self._say("whose.unnamed")
            return Text(self._say("whose.line", who=who, **vars(each)), is_outside=True)

        most = sorted(card.scorers, key=lambda each: -each.share)[:_MOST_SCORERS]
        others = len(card.scorers) - len(most)
        return [
            self._say("whose.mixed" if len(card.scorers) > 1 else "whose.one"),
            Bullets([line(each) for each in card.scorers if each in most]),
            self._say("whose.others", count=others) if others else None,
        ]

    def _fee(self) -> Section:
        card = next((card for card in self.card.tracks if card.fee), None)
        if card is None or card.fee is None:
            return Section("fee", self._say("section.fee"), [self._say("fee.none")])
        fee = card.fee
        ics = {self._evidence.name(each.name, "fee"): each.ic for each in fee.contest.rankings}
        ics[self._say("fee.over_rules")] = fee.gain_over_rules
        ics[self._say("fee.over_quant")] = fee.gain_over_quant
        evidence: list[Block] = [
            self._evidence.cumulative(fee.contest, card.breaks, "fee"),
            self._evidence.estimates("ic", ics, "ic"),
            self._evidence.contest(fee.contest, "fee"),
        ]
        said = [self._say("fee.spent", spent=fee.spent_usd), self._say("fee.about")]
        return self._section("fee", "section.fee", said, fee.contest, evidence)

    def _quant(self) -> Section:
        quant, said = self.card.quant, [self._say("about.quant")]
        evidence: list[Block] = [
            self._evidence.cumulative(quant.contest, ()),
            self._evidence.stretches(quant.stretches),
            self._evidence.ics(quant.ics),
            self._evidence.contest(quant.contest),
            self._evidence.groups("quintile", quant.quintiles, quant.contest),
        ]
        return self._section("quant", "section.quant", said, quant.contest, evidence)

    def _data(self) -> Section:
        coverage = self.card.coverage
        formats = dict.fromkeys(("days", "outcomes", "missing"), "count")
        formats |= {"missing_rate": "percent", "delisted": "count", "delisted_stocks": "count"}
        formats |= {"with_dividends": "count"}
        rows = [
            [self._say(f"coverage.{name}")]
            + [self.words.figure(getattr(each, name), form) for each in coverage]
            for name, form in formats.items()
        ]
        heads = {f"days_{x.horizon}": self._say("horizon", h=x.horizon) for x in coverage}
        columns = [NAME_COLUMN, *(Column(key, head, "figure") for key, head in heads.items())]
        found = [*self.card.market_breaks, *(b for card in self.card.tracks for b in card.breaks)]
        breaks = [self._break(each) for each in sorted(found, key=lambda each: each.day)]
        table = Table(columns, rows, self._say("table.coverage"), self._say("note.coverage"))
        said = breaks or [self._say("break.none")]
        return Section("data", self._say("section.data"), [*said, table])

    def _reading(self) -> Section:
        card = self.card
        figures = {"h": card.horizon, "needed": card.min_periods, "stocks": card.min_stocks}
        topics = ("returns", "ic", "intervals", "chance")
        said = [self._say(f"reading.{topic}", **figures) for topic in topics]
        return Section("reading", self._say("section.reading"), said)

    def _break(self, found: Break) -> str:
        changes = self.words.listed(*(self._say(f"scoring.{name}") for name in found.changes))
        figures = {"day": found.day, "before": found.before, "after": found.after}
        return self.words.joined(
            self._say(f"break.{found.kind}", changes=changes, **figures),
            self._say("scoring.assumed") if found.is_assumed else None,
            self._say("break.reviewed" if found.is_reviewed else "break.unreviewed"),
        )

    @property
    def _evidence(self) -> Evidence:
        return Evidence(self.card, self.words)

    def _say(self, key: str, /, **figures: object) -> str:
        return self.words(f"scorecard.{key}", **figures)
