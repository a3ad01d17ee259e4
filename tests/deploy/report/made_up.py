"""Finished runs made of made-up records and answers, on real prepared datasets of noise. Nothing trains."""

import numpy as np
import torch

from deploy.finished import FinishedRun
from deploy.plan import Plan
from deploy.report.run_report import run_report
from deploy.settings import RunSettings
from deploy.summary import Summary
from selector.decision import decide
from selector.outcome import Outcome
from selector.records import Review, Scores
from selector.run_store import RunStore
from tests.records import epoch, probed
from tests.trainers.data.photos import photos, prepare, write
from trainers.background import Reliance
from trainers.calibration import Calibration
from trainers.data.material import Material
from trainers.stages import PROBE, WHOLE
from trainers.store import open_store

AWKWARD = [
    "<img src=x onerror=alert(1)>",
    "=SUM(1)",
    r"$\bad$ & _co",
    "{{ 7 * 7 }}",
    "小麦",
    "गेहूँ",
    "Solanum_lycopersicum___Tomato_Yellow_Leaf_Curl_Virus_on_the_underside_of_an_old_leaf",
]


def noise(folder, classes, each):
    return prepare(write(folder, photos(*classes, each=each)))


def made_up_run(folder, dataset, depths=(3, 5, 7), stages=(WHOLE,) * 5, audit=False, wrong=0.4, **settings):
    """The deeper of the trained depths wins, and takes a share of the test photos for the next class."""
    classes, store = list(dataset.census.classes), RunStore(open_store(str(folder)))
    candidates = [probed(depth, 18) for depth in depths]
    plan = Plan(
        settings=RunSettings(depths=depths, image_size=32, strict=True, **settings),
        audit=audit,
        source=dataset.census.source,
        digest=dataset.census.digest,
        chance=1 / len(classes),
        candidates=candidates,
        left_out=(),
    )
    truth, random = dataset.splits().test.labels, np.random.default_rng(0)
    predicted = (truth + (random.permutation(len(truth)) < wrong * len(truth))) % len(classes)
    answers = {
        "predicted": torch.tensor(predicted),
        "probability": torch.tensor(random.uniform(0.2, 1, len(truth))),
    }
    while waiting := decide(candidates, plan.rule).waiting_for:
        place = depths.index(waiting[0])
        candidates[place] = _trained(candidates[place], stages, float((predicted == truth).mean()))
        store.commit_probe(candidates[place], {}, _evidence(candidates[place].layers))
        store.commit_test(candidates[place], answers)
    outcome = Outcome(candidates, [], plan.rule, decide(candidates, plan.rule))
    return FinishedRun(plan, Material(dataset, plan.settings), outcome, store)


def write_report(finished, folder):
    run_report(finished, Summary.of(finished, "0" * 32, "models:/m-0", {})).save(folder / "report.html")
    return folder / "report.html"


def _trained(candidate, stages, accuracy):
    curve = candidate.probe.curve
    names = tuple(f"conv{layer}" for layer in range(candidate.layers))
    first = candidate.epochs[0].changed(stage=WHOLE if stages[0] == WHOLE else PROBE)
    candidate = candidate.changed(probe=candidate.probe.changed(layer_names=names), epochs=(first,))
    for number, stage in enumerate(stages, 2):
        later = epoch(number, 0.8 - 1 / number + candidate.depth / 100)
        recorded = (0.95 * curve).tolist() if number == 3 else None
        candidate = candidate.after(later.changed(stage=stage, train_loss=2 / number, curve=recorded))
    scores = Scores(loss=1, accuracy=accuracy, macro_f1=accuracy)
    review = Review(
        training=scores,
        curve=(0.9 * curve).tolist(),
        background=(Reliance(1, 0.3, 0.2, 0.1), Reliance(candidate.best.number, 0.7, 0.456, 0.123)),
        background_images=20,
        green_share=0.3,
        calibration=Calibration(1.5, 0.6),
        calibration_error=(0.187, 0.043),
    )
    return candidate.changed(test=scores, review=review)


def _evidence(layers, side=32):
    random = torch.Generator().manual_seed(0)
    maps = torch.randint(256, (layers + 1, 3, side, side), dtype=torch.uint8, generator=random)
    return {"ssim": torch.eye(layers), "photo": maps[0].permute(1, 2, 0).clone(), "maps": maps[1:].clone()}
