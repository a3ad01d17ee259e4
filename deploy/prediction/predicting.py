"""New photos in, predictions out, as a stream."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from deploy.prediction.answering import answer_here
from deploy.prediction.inputs import Input
from deploy.prediction.progress import with_progress
from selector.ray_address import cluster_address
from trainers.classifier import Classifier
from trainers.data.census import Skipped
from trainers.ensemble import Fusion
from trainers.predictor import Answer, Predictor
from trainers.scoring.observations import Average
from trainers.terminal import say


@dataclass(frozen=True)
class Prediction:
    name: str
    """Of the photo, or of the observation."""
    paths: list[str]
    probabilities: np.ndarray


def predict_photos(
    classifiers: Sequence[Classifier],
    fusion: Fusion,
    inputs: Sequence[Input],
    skip: Callable[[Skipped], object],
    observations: Sequence[str] | None = None,
    show_progress: bool = True,
) -> Generator[Prediction, None, None]:
    """For each photo that can be read or, given each photo's observation, for each of those."""
    if observations:
        order = sorted(range(len(inputs)), key=observations.__getitem__)
        inputs, observations = [inputs[at] for at in order], [observations[at] for at in order]
    with closing(_answers(classifiers, fusion, inputs)) as answers:
        told = with_progress(answers, len(inputs), "Predicting") if show_progress else answers

        def singly() -> Iterator[Prediction]:
            for at, (photo, answer) in enumerate(zip(inputs, told, strict=True)):
                if isinstance(answer, np.ndarray):
                    yield Prediction(observations[at] if observations else photo.path, [photo.path], answer)
                else:
                    skip(Skipped(path=photo.path, reason=str(answer)))

        yield from _averaged(singly()) if observations else singly()


def _averaged(predictions: Iterator[Prediction]) -> Iterator[Prediction]:
    for name, its_photos in groupby(predictions, lambda each: each.name):
        average, paths = Average(), []
        for photo in its_photos:
            average.add(photo.probabilities)
            paths += photo.paths
        yield Prediction(name, paths, average.probabilities)


def _answers(
    classifiers: Sequence[Classifier], fusion: Fusion, inputs: Sequence[Input]
) -> Generator[Answer, None, None]:
    address = cluster_address() or ""
    if "://" in address:
        say("RAY_ADDRESS is not a head's host:port, so Ray Data cannot use it. Predicting on this machine.")
    elif address:
        from deploy.prediction.on_cluster import answer_on_cluster

        return answer_on_cluster(classifiers, fusion, inputs)
    remote = any(photo.folder.is_remote for photo in inputs)
    return answer_here(Predictor(classifiers, fusion), [photo.address for photo in inputs], remote)
