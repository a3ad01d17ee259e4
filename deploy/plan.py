"""What a run set out to do. With its candidates' records, this is all that resuming needs."""

from pathlib import Path
from typing import Self

import pandas as pd

from deploy.models import TRAINED_ON
from deploy.settings import RunSettings
from selector.candidates import LeftOut, list_candidates
from selector.decision import Rule
from selector.records import Candidate, Record
from trainers.data.census import TRAIN
from trainers.data.material import Material
from trainers.errors import UserError
from trainers.scoring.noise import chance_of

PLAN = "run.json"


class Plan(Record):
    settings: RunSettings
    audit: bool
    source: str
    digest: str
    chance: float
    organs: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...]
    left_out: tuple[LeftOut, ...]

    @classmethod
    def make(cls, material: Material, settings: RunSettings, audit: bool) -> Self:
        splits = material.splits()
        _refuse_a_start_that_saw_held_out_photos(material)
        candidates, left_out = list_candidates(settings, len(splits.classes), len(splits.organs))
        return cls(
            settings=settings,
            audit=audit,
            source=material.dataset.census.source,
            digest=material.digest,
            chance=chance_of(splits.validation.labels),
            organs=splits.organs,
            candidates=tuple(candidates),
            left_out=tuple(left_out),
        )

    @property
    def command(self) -> str:
        return "audit" if self.audit else "train" if len(self.settings.depths) == 1 else "select"

    @property
    def rule(self) -> Rule:
        return Rule(
            winners=self.settings.winners,
            strict=self.settings.strict,
            shared_probe=self.settings.probe == "shared",
            audit=self.audit,
            chance=self.chance,
        )


def _refuse_a_start_that_saw_held_out_photos(material: Material) -> None:
    start, manifest = material.settings.starting_weights, material.dataset.manifest
    if start and (record := Path(start).parent / Path(TRAINED_ON).name).is_file():
        held_out = manifest.loc[manifest["split"] != TRAIN, "content"]
        if seen := held_out.isin(pd.read_parquet(record)["content"]).sum():
            raise UserError(
                f"{start} was trained on {seen:,} of this run's validation and test photos, which would flatter the "
                "result. Give --keep-split with the data/manifest.csv of the run that made it."
            )
