"""Everything that is measured of one trained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from selector.diagnosis.findings import ClassFindings, Findings, MeanCurve
from selector.diagnosis.fit import judge_fit
from selector.elbows import elbow_interval
from selector.evidence import IMAGES_AT_ONCE, Evidence, gather_evidence, probe_images
from selector.review import BACKGROUND_IMAGES, TRAINING_IMAGES
from trainers.background import Reliance, Segmented
from trainers.data.batches import Batches, in_order
from trainers.data.labelled import LabelledImages
from trainers.data.parallel import progress_bar
from trainers.devices import CPU, placed_on
from trainers.evaluation import Answers, evaluate
from trainers.models.network import Network
from trainers.scales import on_framed_images
from trainers.scoring.noise import chance_of
from trainers.terminal import say


@dataclass(frozen=True)
class Subject:
    """A model at the epochs that were kept of it, and the images to examine it on."""

    name: str
    classes: Sequence[str]
    epochs: Sequence[int]
    best: int
    network_at: Callable[[int], Network]
    """Called once an epoch, so that they are not all in memory together."""
    training: LabelledImages | None
    """None where the fit cannot be judged."""
    validation: LabelledImages


@dataclass(frozen=True)
class Diagnosis:
    findings: Findings
    evidence: Evidence
    """Of the best epoch. Its one SSIM matrix is the mean over the images."""
    segmented: Segmented


def examine(subject: Subject, class_images: int, seed: int, device: torch.device = CPU) -> Diagnosis:
    validation = subject.validation
    probes = probe_images(validation, None, seed)
    # A larger sample begins with a smaller one, so the best epoch's curves include those of `probes`.
    wanted = int(np.minimum(np.bincount(validation.labels), class_images).sum())
    by_class = probe_images(validation, max(wanted, len(probes)), seed)
    segmented = Segmented.of(validation.sample(BACKGROUND_IMAGES, seed))

    network = placed_on(device, subject.network_at(subject.best))
    evidence, curves = _look(network, by_class, subject.best)
    correct = _answers(network, validation, device).correct
    by_epoch: dict[int, MeanCurve] = {}
    background: dict[int, Reliance] = {}
    for epoch in sorted(subject.epochs):
        is_best = epoch == subject.best
        then = network if is_best else placed_on(device, subject.network_at(epoch))
        by_epoch[epoch] = MeanCurve.mean_of(
            curves[: len(probes)] if is_best else _look(then, probes, epoch)[1]
        )
        if is_best or not background:
            background[epoch] = segmented.reliance(on_framed_images(then, then.multi_scale), epoch, device)

    overall, fit, training = MeanCurve.mean_of(curves), None, None
    if subject.training:
        training = subject.training.sample(TRAINING_IMAGES, seed)
        fit = judge_fit(
            _answers(network, training, device).accuracy, float(correct.mean()), len(correct), overall.cut
        )
    findings = Findings(
        name=subject.name,
        epoch=subject.best,
        layers=evidence.layers,
        fit=fit,
        training_images=len(training or ()),
        validation_images=len(validation),
        validation_accuracy=correct.mean(),
        curve=overall,
        elbow_interval=elbow_interval([curves]),
        by_epoch=by_epoch,
        by_class={
            subject.classes[label]: ClassFindings(
                validation_accuracy=correct[validation.labels == label].mean(),
                curve=MeanCurve.mean_of(curves[by_class.labels == label]),
            )
            for label in np.unique(validation.labels)
        },
        background=tuple(background.values()),
        background_images=len(segmented.labels),
        green_share=segmented.masks_nhw.mean(),
        chance=chance_of(segmented.labels),
    )
    return Diagnosis(findings, evidence, segmented)


def _answers(network: Network, images: LabelledImages, device: torch.device) -> Answers:
    return evaluate(on_framed_images(network, network.multi_scale), Batches(images, device))[0]


def _look(network: Network, images: LabelledImages, epoch: int) -> tuple[Evidence, np.ndarray]:
    """The evidence with its mean matrix, and each image's curve. Ten thousand classes' matrices are not kept."""
    batches = in_order(len(images), IMAGES_AT_ONCE)
    first, total, curves = None, torch.zeros(()), []
    with progress_bar() as bar:
        for positions in bar.track(batches, description=f"Maps of epoch {epoch}"):
            evidence = gather_evidence(network, images.subset(positions), say)
            first, total = first or evidence, total + evidence.ssim.sum(0, keepdim=True)
            curves.append(evidence.curves)
    return replace(first or evidence, ssim=total / len(images)), torch.cat(curves).double().numpy()
