"""What is measured once a candidate is trained. It runs on the worker, which may have the GPU that the driver lacks."""

import torch
from torch import nn

from selector.records import Candidate, Epoch, Review
from selector.workbench import Workbench, scores_of
from trainers.background import Segmented
from trainers.calibration import calibrate, calibration_error
from trainers.data.batches import Batches
from trainers.evaluation import evaluate, exact_logits
from trainers.models.network import Network
from trainers.stages import GENERIC, PROBE, WHOLE

BACKGROUND_IMAGES = 300
TRAINING_IMAGES = 500
CALIBRATION_IMAGES = 5000


def review(bench: Workbench, candidate: Candidate) -> Candidate:
    """The candidate, stored with its test scores and its review."""
    splits, seed, first, best = bench.splits, bench.settings.seed, candidate.epochs[0], candidate.best

    def network_at(epoch: Epoch) -> Network:
        return bench.network(candidate.depth, bench.store.weights(candidate, epoch.number))

    def model_at(epoch: Epoch) -> nn.Module:
        # HGO-CNN's probe leaves the species layers untrained.
        return bench.part(network_at(epoch), GENERIC if epoch.stage == PROBE else WHOLE)

    network = network_at(best)
    model = bench.part(network, WHOLE)
    validation = splits.validation.sample(CALIBRATION_IMAGES, seed)
    calibration = calibrate(
        exact_logits(model, Batches(validation, bench.device), bench.at_once), validation.labels
    )
    training = Batches(splits.train.sample(TRAINING_IMAGES, seed), bench.device)
    segmented = Segmented.of(splits.validation.sample(BACKGROUND_IMAGES, seed))
    models = {first.number: model_at(first), best.number: model}
    kept = model if candidate.kept is best else model_at(candidate.kept)
    (test,) = evaluate(kept, bench.batches(splits.test), True, bench.at_once, calibration.temperature)
    findings = Review(
        training=scores_of(evaluate(model, training, at_once=bench.at_once)[0]),
        curve=best.curve or bench.look(network).mean_curve,
        background=tuple(segmented.reliance(each, epoch, bench.device) for epoch, each in models.items()),
        background_images=len(segmented.labels),
        green_share=float(segmented.masks_nhw.mean()),
        calibration=calibration,
        calibration_error=(
            calibration_error(test.confidence, test.correct),
            calibration_error(test.calibrated, test.correct),
        ),
    )
    answers = {
        "predicted": torch.from_numpy(test.predicted),
        "probability": torch.from_numpy(test.calibrated),
    }
    return bench.store.commit_test(candidate.changed(test=scores_of(test), review=findings), answers)
