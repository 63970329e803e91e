"""What a run remembers beside its checkpoints, in `run/state.json`."""

from __future__ import annotations

import dataclasses
import json
from typing import NamedTuple

from object_detection.engine.fingerprints import Records


class Evaluation(NamedTuple):
    """The value of the metric that picks the best checkpoint, at one step."""

    step: int
    value: float


class Scorecard(NamedTuple):
    """What validation found for the checkpoint of one step."""

    step: int
    threshold: float | None  # The score with the best F1, if anything was found.
    table: list[list[str]]  # By class, under a header.


class Fit(NamedTuple):
    """How a schedule of `configured_steps` was fitted to a time."""

    minutes: float  # 0 once another `num_steps` has taken the time's place.
    configured_steps: int
    steps: int


@dataclasses.dataclass
class RunState:
    location: str = ""  # Where the folder was, so that paths into it can follow a move.
    seed: int | None = None
    fine_tune_checkpoint: str | None = None  # As the config had it at step 0.
    # The `address` and `revision` of the published weights that it started from.
    pretrained: dict[str, str] = dataclasses.field(default_factory=dict)
    fit: Fit | None = None
    metric: str = ""
    evaluations: list[Evaluation] = dataclasses.field(default_factory=list)
    best: Evaluation | None = None
    last_metrics: dict[str, float] = dataclasses.field(default_factory=dict)
    scorecards: list[Scorecard] = dataclasses.field(default_factory=list)  # The best and the last.
    finished_step: int | None = None
    training_records: Records | None = None
    # What `evaluations` and `best` were scored on, and how.
    validation_records: Records | None = None
    scoring: dict[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def from_json(cls, text: bytes) -> RunState:
        """Raises `ValueError`, `TypeError` or `AttributeError` if `text` is damaged."""
        known = {field.name for field in dataclasses.fields(cls)}
        state = cls(**{key: value for key, value in json.loads(text).items() if key in known})
        state.fit = state.fit and Fit(*state.fit)
        state.best = state.best and Evaluation(*state.best)
        state.evaluations = [Evaluation(*entry) for entry in state.evaluations]
        state.scorecards = [Scorecard(*entry) for entry in state.scorecards]
        state.training_records = state.training_records and Records(*state.training_records)
        state.validation_records = state.validation_records and Records(*state.validation_records)
        state._require_types()
        return state

    def _require_types(self) -> None:
        scores = [*self.evaluations, *filter(None, [self.best])]
        steps = [self.seed or 0, self.finished_step or 0]
        steps += [*(self.fit or ())[1:], *(score.step for score in scores)]
        for records in filter(None, [self.training_records, self.validation_records]):
            steps += [records.size, records.number]
        numbers = [*(self.fit or ()), *self.last_metrics.values(), *(s.value for s in scores)]
        texts = [self.location, self.metric, self.fine_tune_checkpoint or ""]
        texts += self.pretrained.values()
        for card in self.scorecards:
            steps.append(card.step)
            numbers.append(card.threshold or 0)
            texts += [cell for row in card.table for cell in row]
        for kind, values in ((int, steps), ((int, float), numbers), (str, texts)):
            for value in values:
                if not isinstance(value, kind):
                    raise TypeError(f"{value!r} is out of place")
        if not all(isinstance(digest, str) for digest in self.scoring.values()):
            raise TypeError("a fingerprint is no text")

    def scorecard_at(self, step: int | None) -> Scorecard | None:
        return next((card for card in self.scorecards if card.step == step), None)

    def keep_scorecard(self, card: Scorecard) -> None:
        """In place of all but that of the best checkpoint."""
        best = self.scorecard_at(self.best.step) if self.best else None
        self.scorecards = [best, card] if best and best.step != card.step else [card]

    def scoring_changes(self, scoring: dict[str, str], records: Records) -> list[str]:
        """What is known to set scores with these fingerprints apart from those so far."""
        changes = [name for name, digest in self.scoring.items() if scoring.get(name) != digest]
        if (earlier := self.validation_records) and records.differs_from(earlier):
            changes.insert(0, f"the validation set ({records.change_from(earlier)})")
        return changes
