"""A stored model, or several as one, scored on labelled photos."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from deploy.evaluation.eligibility import Part, find_eligible
from deploy.models import StoredModel
from deploy.prediction.progress import with_progress
from trainers.classifier import ModelCard
from trainers.data.census import Skipped
from trainers.data.exam import Exam, one_split, whole_set
from trainers.data.labels import organ_keys
from trainers.data.settings import DataSettings
from trainers.ensemble import Fusion
from trainers.predictor import Predictor
from trainers.scoring.grading import Grades, grade
from trainers.scoring.ranking import Ranked
from trainers.scoring.run_files import writing_run_file
from trainers.wording import counted, some_of


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    source: str
    card: ModelCard
    by_image: Ranked
    by_observation: Ranked
    """A photo of no known observation is one by itself."""
    photos: pd.DataFrame
    """Those that were scored: path, label, observation, organ, truth, predicted, probability, rank."""
    left_out: pd.DataFrame
    """Each with its `reason`."""
    skipped: list[Skipped]
    notes: list[str]


def evaluate_models(
    models: Sequence[StoredModel],
    fusion: Fusion,
    source: str,
    settings: DataSettings,
    split: Part = "auto",
    run_file: Path | None = None,
) -> Evaluation:
    """`test` and `validation` are as `settings` make them; `auto` is every photo that had no part in making a model.

    Photos that a model trained on, and classes that none knows, are always left out; under `test`, so are its
    validation photos.
    """
    predictor = Predictor([model.classifier for model in models], fusion)
    card = predictor.card
    if split in ("auto", "all"):
        exam = whole_set(source, settings, predictor.framings, card.classes)
    else:
        exam = one_split(source, settings, predictor.framings, split)
    eligible = find_eligible(exam, models, card.classes, split)
    notes = [*exam.notes, *eligible.notes]
    photos = _by_observation(eligible.photos, notes)
    photos["organ"] = photos["organ"].groupby(organ_keys(photos["organ"])).transform("min")
    with closing(_answers(predictor, exam, photos)) as answers:
        grades = grade_and_write(photos, answers, card.classes, run_file)
    return Evaluation(
        exam.name,
        exam.source,
        card,
        grades.by_image,
        grades.by_observation,
        grades.photos,
        eligible.left_out,
        exam.skipped,
        notes,
    )


def grade_and_write(
    photos: pd.DataFrame, answers: Iterable[np.ndarray], classes: Sequence[str], run_file: Path | None
) -> Grades:
    with writing_run_file(run_file, classes) if run_file else nullcontext(lambda *_: None) as write:
        return grade(photos, with_progress(answers, len(photos), "Evaluating"), write)


def _by_observation(photos: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    observations = photos["observation"]
    mixed = (observations != "") & (photos["truth"].groupby(observations).transform("nunique") > 1)
    if len(names := observations[mixed].unique()):
        notes.append(
            f"The photos of {counted(len(names), 'observation')} ({some_of(names, 3)}) have different labels, "
            "so each of those photos counts by itself."
        )
    observations = observations.mask(mixed | (observations == ""), photos["path"])
    return photos.assign(observation=observations).sort_values(["observation", "truth", "path"])


def _answers(predictor: Predictor, exam: Exam, photos: pd.DataFrame) -> Generator[np.ndarray, None, None]:
    rows = {framing: framed.of(photos)["row"].to_numpy() for framing, framed in exam.framed.items()}

    def answer(positions: Sequence[int]) -> np.ndarray:
        return predictor({each: exam.framed[each].pixels[rows[each][list(positions)]] for each in rows})

    yield from predictor.in_batches(answer, range(len(photos)))
