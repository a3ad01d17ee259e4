"""Eight-bit weights and activations, and what they cost in accuracy."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from deploy.export.graph import INPUT, Runner
from deploy.models import StoredModel
from selector.records import Record
from trainers.class_names import class_numbers
from trainers.data.batches import in_order
from trainers.data.census import TEST, TRAIN, VALIDATION
from trainers.data.dataset import Dataset
from trainers.errors import UserError

CALIBRATION_IMAGES = 256
BATCH = 8
QUANTISED = ["Conv", "Relu", "Add", "MaxPool", "Gemm"]
"""Normalisation, the last layer and the softmax stay in 32 bits."""


class Change(Record):
    dataset: str
    synthetic: bool
    calibration_images: int
    split: str
    images: int
    float_accuracy: float
    accuracy: float
    changed_labels: int


def to_int8(graph: onnx.ModelProto, model: StoredModel, dataset: Dataset) -> tuple[onnx.ModelProto, Change]:
    for_ranges, (split, held_out) = calibration_photos(model, dataset), _held_out(model, dataset)
    small = quantise(graph, _batches(dataset, for_ranges))
    truth = class_numbers(held_out["label"], model.classifier.card.classes)
    before, after = (_labels(Runner(each), _batches(dataset, held_out)) for each in (graph, small))
    return small, Change(
        dataset=dataset.census.name,
        synthetic=dataset.census.synthetic,
        calibration_images=len(for_ranges),
        split=split,
        images=len(truth),
        float_accuracy=(before == truth).mean(),
        accuracy=(after == truth).mean(),
        changed_labels=(before != after).sum(),
    )


def quantise(graph: onnx.ModelProto, batches: Iterator[np.ndarray]) -> onnx.ModelProto:
    class Reader(CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(({INPUT: batch} for batch in batches), None)

    # A multi-scale model runs its last layer once for each scale.
    linear = [node for node in graph.graph.node if node.op_type == "Gemm"]
    head = [node.name for node in linear if node.input[1] == linear[-1].input[1]]
    with tempfile.TemporaryDirectory(prefix="cutcurve-int8-") as scratch, _without_advice():
        onnx.save(graph, source := Path(scratch, "float.onnx"))
        quantize_static(
            source,
            target := Path(scratch, "int8.onnx"),
            Reader(),
            op_types_to_quantize=QUANTISED,
            nodes_to_exclude=head,
            activation_type=QuantType.QUInt8,
            per_channel=True,
            # On processors without VNNI, full-range weights overflow, and the accuracy measured here would not hold.
            reduce_range=True,
        )
        return onnx.load(target)


@contextmanager
def _without_advice() -> Iterator[None]:
    """The quantiser logs that the graph should be optimised first, which the exporter has done."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def calibration_photos(model: StoredModel, dataset: Dataset) -> pd.DataFrame:
    """Those that it trained on, if the dataset has any: another split's training photos may be its test photos."""
    photos = dataset.photos(TRAIN)
    seen = photos[model.has_seen(photos)]
    return (seen if len(seen) else photos).sample(frac=1, random_state=0)[:CALIBRATION_IMAGES]


def _held_out(model: StoredModel, dataset: Dataset) -> tuple[str, pd.DataFrame]:
    """Validation, since the figure may choose between two files. Test only where the model trained on all of it."""
    for split in (VALIDATION, TEST):
        photos = dataset.photos(split)
        fair = photos[
            ~model.has_seen(photos) & (class_numbers(photos["label"], model.classifier.card.classes) >= 0)
        ]
        if len(fair):
            return split, fair
    raise UserError(
        f"{dataset.census.name} has no held-out photo of this model's classes on which to measure int8. "
        "Give the --dataset that it was trained on, with that run's --seed and --split."
    )


def _batches(dataset: Dataset, photos: pd.DataFrame) -> Iterator[np.ndarray]:
    rows = photos["row"].to_numpy()
    return (dataset.pixels[rows[batch]] for batch in in_order(len(rows), BATCH))


def _labels(run: Callable[[np.ndarray], np.ndarray], batches: Iterator[np.ndarray]) -> np.ndarray:
    return np.concatenate([run(batch).argmax(1) for batch in batches])
