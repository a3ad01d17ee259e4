"""From a classifier to an ONNX graph that gives the same answers."""

import json
import logging
import warnings
from dataclasses import asdict

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from trainers.classifier import Classifier, ModelCard
from trainers.errors import RunFailed, UserError

INPUT, OUTPUTS = "pixels", ["probabilities", "unsure"]
OPSET = 18
LARGEST_FILE = 2**31
"""Protobuf's limit."""
TOLERANCE = 0.005
"""Of a probability's logarithm, so that a fault also shows where one class has nearly all."""


class Answering(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        probabilities = self.classifier(pixels)
        return probabilities, self.classifier.card.is_unsure(probabilities.amax(1))


def to_onnx(classifier: Classifier) -> onnx.ModelProto:
    if (size := sum(each.nbytes for each in classifier.state_dict().values())) >= LARGEST_FILE:
        raise UserError(
            f"The model's weights take {size / 1e9:.1f} GB, and one ONNX file holds 2.1. "
            "Train it with a smaller --image-size or --width."
        )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Answering(classifier).eval(),
            (_synthetic_images(2, classifier.card),),  # An example of one image would fix the batch size.
            input_names=[INPUT],
            output_names=OUTPUTS,
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    for part in (model.graph, *model.graph.node):
        del part.metadata_props[:]  # Stack traces, with this machine's paths.
    return model


def describe(model: onnx.ModelProto, card: ModelCard, **more: object) -> None:
    """Each value is JSON."""
    facts = asdict(card) | {"side": card.framing.side} | more
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})


class Runner:
    """As `Classifier.probabilities_of_pixels`, in ONNX Runtime."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def __call__(self, pixels_nhwc: np.ndarray) -> np.ndarray:
        return self.session.run(OUTPUTS[:1], {INPUT: pixels_nhwc})[0]


def check_against_torch(model: onnx.ModelProto, classifier: Classifier) -> float:
    """The largest difference in a probability, at batch sizes other than the example's."""
    run, batches = Runner(model), np.split(_synthetic_images(4, classifier.card).numpy(), [1])
    ours = np.concatenate([run(batch) for batch in batches])
    theirs = np.concatenate([classifier.probabilities_of_pixels(batch) for batch in batches])
    difference = float(np.abs(ours - theirs).max())
    if not np.allclose(ours, theirs, rtol=TOLERANCE, atol=1e-30):
        raise RunFailed(
            f"ONNX Runtime does not answer as torch does (a probability is off by {difference:.2g}), so nothing "
            "was written. Try other versions of onnxruntime and onnxscript."
        )
    return difference


def _synthetic_images(count: int, card: ModelCard) -> Tensor:
    """Blotches of colour with grain."""
    side, random = card.framing.side, torch.Generator().manual_seed(0)
    blotches = functional.interpolate(torch.rand(count, 3, 4, 4, generator=random), side, mode="bilinear")
    grain = torch.rand(count, side, side, 3, generator=random)
    return (215 * blotches.permute(0, 2, 3, 1) + 40 * grain).to(torch.uint8).contiguous()
