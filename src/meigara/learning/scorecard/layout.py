"""What the scorecard says and in which order, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from meigara.learning.breaks import Break
from meigara.learning.periods import Estimate
from meigara.learning.scorecard.charts import LineChart, Whisker, line_chart, whiskers
from meigara.learning.scorecard.figures import (
    Contest,
    Fee,
    Scorecard,
    SeriesIC,
    SeriesKind,
    Stretch,
    TopStocks,
    TrackCard,
)
from meigara.learning.scorecard.text import Unit, claim, figure, interval, weights_text
from meigara.render.wording import Wording
from meigara.screening import shown
from meigara.signals import signal_named

_COLOURS = {
    "quant_score": "momentum",
    "total_fixed": "business",
    "total_learned": "value",
    "total_baseline": "value",
}


@dataclass(frozen=True)
class Row:
    """A labelled row of figures. `group` is the heading that it stands under."""

    label: str
    cells: Sequence[str]
    whisker: Whisker | None = None
    group: str = ""


@dataclass(frozen=True)
class Table:
    """A table. `heads` names the cells, and not the labels."""

    title: str
    heads: Sequence[str]
    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Section:
    """A heading, with its sentences, charts and tables in that order."""

    title: str
    sentences: Sequence[str]
    tables: Sequence[Table] = ()
    charts: Sequence[LineChart] = ()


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

    def title(self) -> str:
        return self._say("title", market=self.words.label("market", self.card.market))

    def subtitle(self) -> str:
        card = self.card
        return self._say("subtitle", first=card.first_day, last=card.last_day, h=card.horizon)

    def answers(self) -> list[HeadlineAnswer]:
        """First whether the ranking is any good, which without evaluations is the quant score's."""
        quant, tracks = self.card.quant.contest.rankings[0], self.card.tracks
        stretches = self.card.quant.stretches
        if not tracks:
            return [self._with_latest(self._lead("quant", quant), "quant", stretches)]
        lead = self._lead(tracks[0].track, tracks[0].as_ranked)
        answers = [
            self._with_latest(lead, "total", tracks[0].stretches),
            self._with_latest(self._answer("quant", quant.ic), "quant", stretches),
        ]
        for card in tracks:
            if card is not tracks[0]:
                answer = self._answer("total", card.as_ranked.ic, card.track)
                answers.append(self._with_latest(answer, "total", card.stretches))
            answers.append(self._answer("learned", card.learned_gain, card.track))
            if card.fee:
                answers.append(self._fee_answer(card.fee))
        return answers

    def sections(self) -> list[Section]:
        tracks = [self._track(card) for card in self.card.tracks]
        return [*tracks, self._fee(), self._quant(), self._data(), self._reading()]

    def _lead(self, subject: str, ranking: TopStocks) -> HeadlineAnswer:
        card, edge = self.card, ranking.edge
        top = self._say(
            "lead.top",
            n=card.top_n,
            h=card.horizon,
            edge=figure(edge.mean, "return"),
            interval=interval(edge, "return", self.words),
        )
        text = self.words.joined(
            claim("quant" if subject == "quant" else "total", ranking.ic, self.words),
            None if edge.low is None else top,
            self._say(f"lead.{subject}"),
        )
        return HeadlineAnswer(self._say("question.lead"), ranking.ic.verdict, text)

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
        text = self.words.joined(
            claim("fee", fee.gain_over_rules, self.words),
            None
            if fee.verdict == "too_early"
            else claim("fee_quant", fee.gain_over_quant, self.words),
            self._say("fee.spent", spent=fee.spent_usd),
        )
        return HeadlineAnswer(self._say("question.fee"), fee.verdict, text)

    def _once_matured(self, contest: Contest, section: Section) -> Section:
        """The section, or its sentences alone while its tables would hold nothing but dashes."""
        if contest.whole_return.days:
            return section
        none_yet = self._say("no_days", stocks=self.card.min_stocks, h=self.card.horizon)
        return Section(section.title, [*section.sentences, none_yet])

    def _track(self, card: TrackCard) -> Section:
        learner = card.learner
        weights = {(self._name(f"{part}_score"), part): path for part, path in card.weights.items()}
        marks = [found.day for found in (*card.breaks, *self.card.market_breaks)]
        state = self._say(
            f"state.{learner.state}",
            updates=learner.updates,
            weights=weights_text(learner.weights, self.words),
        )
        charts = (
            self._cumulative(card.contest, card.breaks),
            line_chart(self._say("chart.weights"), weights, marks, ".0%"),
        )
        section = Section(
            self._say(f"track.{card.track}"),
            [self._say(f"about.{card.track}"), state],
            [
                *self._stretches(card.stretches),
                self._ics(card.ics),
                self._contest(card.contest),
                self._groups("tier", card.tiers, card.contest),
                self._groups("quintile", card.quintiles, card.contest),
                *self._weights(card),
            ],
            list(filter(None, charts)),
        )
        return self._once_matured(card.contest, section)

    def _fee(self) -> Section:
        title = self._say("section.fee")
        card = next((card for card in self.card.tracks if card.fee), None)
        if card is None or card.fee is None:
            return Section(title, [self._say("fee.none")])
        fee = card.fee
        ics = {self._name(each.name, "fee"): each.ic for each in fee.contest.rankings}
        ics[self._say("fee.over_rules")] = fee.gain_over_rules
        ics[self._say("fee.over_quant")] = fee.gain_over_quant
        section = Section(
            title,
            [self._say("fee.spent", spent=fee.spent_usd), self._say("fee.about")],
            [self._estimates("ic", ics, "ic"), self._contest(fee.contest, "fee")],
            list(filter(None, [self._cumulative(fee.contest, card.breaks, "fee")])),
        )
        return self._once_matured(fee.contest, section)

    def _quant(self) -> Section:
        quant = self.card.quant
        section = Section(
            self._say("section.quant"),
            [self._say("about.quant")],
            [
                *self._stretches(quant.stretches),
                self._ics(quant.ics),
                self._contest(quant.contest),
                self._groups("quintile", quant.quintiles, quant.contest),
            ],
            list(filter(None, [self._cumulative(quant.contest, ())])),
        )
        return self._once_matured(quant.contest, section)

    def _data(self) -> Section:
        count, coverage = self.words.numbers.count, self.card.coverage
        figures = {
            "days": [count(each.days) for each in coverage],
            "outcomes": [count(each.outcomes) for each in coverage],
            "missing": [count(each.missing) for each in coverage],
            "missing_rate": [figure(each.missing_rate, "share") for each in coverage],
            "delisted": [count(each.delisted) for each in coverage],
            "delisted_stocks": [count(each.delisted_stocks) for each in coverage],
        }
        rows = [Row(self._say(f"coverage.{name}"), cells) for name, cells in figures.items()]
        heads = [self._say("horizon", h=each.horizon) for each in coverage]
        found = [*self.card.market_breaks, *(b for card in self.card.tracks for b in card.breaks)]
        breaks = [self._break(each) for each in sorted(found, key=lambda each: each.day)]
        return Section(
            self._say("section.data"),
            breaks or [self._say("break.none")],
            [Table(self._say("table.coverage"), heads, rows, self._say("note.coverage"))],
        )

    def _reading(self) -> Section:
        card = self.card
        figures = {"h": card.horizon, "needed": card.min_periods, "stocks": card.min_stocks}
        topics = ("returns", "ic", "intervals", "chance")
        return Section(
            self._say("section.reading"), [self._say(f"reading.{x}", **figures) for x in topics]
        )

    def _ics(self, series: Sequence[SeriesIC]) -> Table:
        lines = sorted(series, key=lambda each: get_args(SeriesKind).index(each.kind))
        rows = [
            Row(
                self._name(each.name),
                [
                    *self._cells(each.ic, "ic"),
                    self.words.numbers.count(each.stocks),
                    figure(each.missing_rate, "share"),
                ],
                whisker,
                self._say(f"kind.{each.kind}"),
            )
            for each, whisker in zip(lines, whiskers([each.ic for each in lines]), strict=True)
        ]
        heads = self._heads("mean interval periods stocks missing")
        return Table(self._say("table.ic"), heads, rows, self._say("note.ic"))

    def _contest(self, contest: Contest, names: str = "series") -> Table:
        rows = []
        edges = whiskers([each.edge for each in contest.rankings])
        for each, edge in zip(contest.rankings, edges, strict=True):
            group = self._name(each.name, names)
            turnover = [figure(each.turnover, "share"), "", ""]
            rows += [
                Row(self._say("top.return"), self._cells(each.top_return, "return"), None, group),
                Row(self._say("top.edge"), self._cells(each.edge, "return"), edge, group),
                Row(self._say("top.hit_rate"), self._cells(each.hit_rate, "share"), None, group),
                Row(self._say("top.turnover", h=self.card.horizon), turnover, None, group),
            ]
        note = self._say(
            "note.top",
            excess=figure(contest.whole_return.mean, "return"),
            hit_rate=figure(contest.whole_hit_rate.mean, "share"),
        )
        title = self._say("table.top", n=self.card.top_n)
        return Table(title, self._heads("mean interval periods"), rows, note)

    def _groups(self, kind: str, groups: Sequence[Estimate], contest: Contest) -> Table:
        named = {self._say(f"group.{kind}", n=n): each for n, each in enumerate(groups, 1)}
        named[self._say("group.all")] = contest.whole_return
        return self._estimates(kind, named, "return")

    def _estimates(self, kind: str, named: dict[str, Estimate], unit: Unit) -> Table:
        # A mean excess return is above 0 without any skill, so it is never coloured as a finding.
        drawn = whiskers(list(named.values()), judged=unit == "ic")
        rows = [
            Row(label, self._cells(each, unit), whisker)
            for (label, each), whisker in zip(named.items(), drawn, strict=True)
        ]
        return Table(self._say(f"table.{kind}"), self._heads("mean interval periods"), rows)

    def _stretches(self, stretches: Sequence[Stretch]) -> list[Table]:
        named = {self._say("range", low=x.first_day, high=x.last_day): x.ic for x in stretches}
        table = replace(self._estimates("stretches", named, "ic"), note=self._say("scoring.note"))
        return [table] if len(stretches) > 1 else []

    def _weights(self, card: TrackCard) -> list[Table]:
        """The path in five steps, the latest update among them."""
        days = list(card.weights["business"])
        steps = sorted({days[(len(days) - 1) * step // 4] for step in range(5)}) if days else []
        rows = [
            Row(str(day), [figure(path[day], "share") for path in card.weights.values()])
            for day in steps
        ]
        heads = [self._name(f"{part}_score") for part in card.weights]
        return [Table(self._say("chart.weights"), heads, rows)] if rows else []

    def _cumulative(
        self, contest: Contest, breaks: Sequence[Break], names: str = "series"
    ) -> LineChart | None:
        lines = {
            (self._name(each.name, names), _COLOURS[each.name]): each.cumulative_ic
            for each in contest.rankings
        }
        marks = [found.day for found in (*breaks, *self.card.market_breaks)]
        return line_chart(self._say("chart.cumulative"), lines, marks, "g")

    def _break(self, found: Break) -> str:
        changes = self.words.listed(*(self._say(f"scoring.{name}") for name in found.changes))
        figures = {"day": found.day, "before": found.before, "after": found.after}
        return self.words.joined(
            self._say(f"break.{found.kind}", changes=changes, **figures),
            self._say("scoring.assumed") if found.is_assumed else None,
            self._say("break.reviewed" if found.is_reviewed else "break.unreviewed"),
        )

    def _cells(self, estimate: Estimate, unit: Unit) -> list[str]:
        spread = interval(estimate, unit, self.words)
        return [figure(estimate.mean, unit), spread, str(estimate.periods)]

    def _heads(self, names: str) -> list[str]:
        return [self._say(f"head.{name}") for name in names.split()]

    def _name(self, series: str, names: str = "series") -> str:
        """A series' translation. A new metric that has none keeps its column's name."""
        signal, _, column = series.rpartition(".")
        if signal:
            return signal_named(signal).wording[self.words.language][column]
        if (key := f"scorecard.{names}.{series}") in self.words:
            return self.words(key)
        return shown.label(series.removesuffix("_score"), self.words)

    def _say(self, key: str, /, **figures: object) -> str:
        return self.words(f"scorecard.{key}", **figures)
