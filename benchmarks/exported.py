"""The exported champion at 224 px on two cores, beside ResNet-50 in eager torch and in ONNX Runtime.

    python -m benchmarks.exported [--rehearse]

The depths are those that cutcurve chose in the recorded sweeps, and the accuracies are from those sweeps, which ran at
64 px. The timed weights are random, with settled batch norms: the arithmetic is the same. Decoding is not timed.
"""

import argparse
import time
from functools import partial

import numpy as np
import torch
import torchvision

from benchmarks.keeping import keep_record
from benchmarks.rules import fixed, load_sweeps, ours
from benchmarks.stock import with_settled_norms
from deploy.export.graph import Runner, check_against_torch, to_onnx
from deploy.export.int8 import quantise
from trainers.classifier import Classifier, ModelCard
from trainers.models.families import FAMILIES, build_network

FULL = FAMILIES["resnet50"].full_depth
CLASSES = 15
CALLS = 5


def exported(depth, pixels):
    """The 32-bit and the int8 file, as `cutcurve export` makes them."""
    side = pixels.shape[1]
    network = with_settled_norms(build_network("resnet50", depth, CLASSES), torch.randn(2, 3, side, side))
    card = ModelCard("resnet50", depth, [str(number) for number in range(CLASSES)], side, "")
    graph = to_onnx(classifier := Classifier(card, network.state_dict()))
    check_against_torch(graph, classifier)
    return {"onnx": graph, "int8": quantise(graph, iter([pixels]))}


def eager(side, layout):
    """torchvision's own, spared the normalisation that the exported files do."""
    model = torchvision.models.resnet50(num_classes=CLASSES).eval().to(memory_format=layout)
    images = torch.randn(1, 3, side, side).contiguous(memory_format=layout)
    return torch.inference_mode()(lambda: model(images).softmax(1))


def milliseconds(contenders, rounds):
    """Medians. They take turns, so that a slow spell of the machine falls on all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, answer in contenders.items():
            time.sleep(0.1)  # The one before leaves its threads spinning.
            answer()
            for _ in range(CALLS):
                started = time.perf_counter()
                answer()
                times[name].append(1000 * (time.perf_counter() - started))
    return {name: float(np.median(each)) for name, each in times.items()}


def accuracies(sweeps):
    return [
        {
            "sweep": f"{sweep.dataset}-{sweep.seed}",
            "depth": (champion := ours(sweep).candidate).depth,
            "champion": champion.test.accuracy,
            "resnet50": fixed(sweep, FULL).candidate.test.accuracy,
        }
        for sweep in sweeps
    ]


def measure(depths, side, rounds):
    pixels = np.random.default_rng(0).integers(256, size=(1, side, side, 3), dtype=np.uint8)
    contenders = {
        "eager": eager(side, torch.contiguous_format),
        "eager_channels_last": eager(side, torch.channels_last),
    }
    for depth in (*depths, FULL):
        for kind, graph in exported(depth, pixels).items():
            contenders[f"{kind}_{depth}"] = partial(Runner(graph), pixels)
    times = milliseconds(contenders, rounds)
    best_eager = min(times["eager"], times["eager_channels_last"])
    ratios = {
        depth: {
            "onnx_against_eager": best_eager / times[f"onnx_{depth}"],
            "onnx_against_onnx": times[f"onnx_{FULL}"] / times[f"onnx_{depth}"],
            "int8_against_eager": best_eager / times[f"int8_{depth}"],
            "int8_against_int8": times[f"int8_{FULL}"] / times[f"int8_{depth}"],
        }
        for depth in depths
    }
    return {"milliseconds_an_image": times, "speed_up_over_resnet50_by_depth": ratios}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="few rounds, and no record")
    rehearse = parser.parse_args().rehearse
    torch.set_num_threads(2)
    torch.manual_seed(0)
    recorded = accuracies(load_sweeps())
    results = {
        "threads": torch.get_num_threads(),
        "image_size": 224,
        **measure(sorted({row["depth"] for row in recorded}), 224, rounds=2 if rehearse else 10),
        "test_accuracy_at_64_px": {
            **{name: np.mean([row[name] for row in recorded]) for name in ("champion", "resnet50")},
            "sweeps": recorded,
        },
    }
    keep_record("exported", results, rehearse)
