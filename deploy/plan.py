"""What a run set out to do. With its candidates' records, this is all that resuming needs."""

from typing import Self

from deploy.settings import RunSettings
from selector.candidates import LeftOut, list_candidates
from selector.decision import Rule, chance_of
from selector.records import Candidate, Record
from trainers.data.dataset import Dataset

PLAN = "run.json"


class Plan(Record):
    settings: RunSettings
    audit: bool
    source: str
    digest: str
    chance: float
    candidates: tuple[Candidate, ...]
    left_out: tuple[LeftOut, ...]

    @classmethod
    def make(cls, dataset: Dataset, settings: RunSettings, audit: bool) -> Self:
        candidates, left_out = list_candidates(settings, len(dataset.census.classes))
        return cls(
            settings=settings,
            audit=audit,
            source=dataset.census.source,
            digest=dataset.census.digest,
            chance=chance_of(dataset.splits().validation.labels),
            candidates=tuple(candidates),
            left_out=tuple(left_out),
        )

    @property
    def rule(self) -> Rule:
        return Rule(
            winners=self.settings.winners,
            strict=self.settings.strict,
            shared_probe=self.settings.probe == "shared",
            audit=self.audit,
            chance=self.chance,
        )
