import numpy as np
import pytest
import torch

from benchmarks.stock import stock_curve, stock_ssim
from selector import guided_maps
from selector.diagnosis.examination import Subject, examine
from selector.diagnosis.figures import curves_by_class, curves_by_epoch
from selector.diagnosis.findings import ClassFindings, MeanCurve
from tests.benches import tinted
from trainers.data.augment import to_unit_range
from trainers.models.families import Shape, build_network
from trainers.models.network import normalise

CLASSES = ("red", "green", "blue")


def subject(family="resnet18", depth=1, validation=None):
    def network_at(epoch):
        return build_network(family, depth, 3, epoch, Shape(width=0.125, image_size=32))

    return Subject("tiny", CLASSES, [1, 4, 6], 4, network_at, tinted(12), validation or tinted(6, 1))


@pytest.fixture(scope="module")
def findings():
    return examine(subject(), 2, 0).findings


def test_curves_by_class_and_by_epoch_are_those_of_their_own_images_and_weights(findings):
    images = subject().validation

    def curves(epoch):
        maps = guided_maps(
            subject().network_at(epoch), normalise(to_unit_range(torch.from_numpy(images.pixels)))
        )
        return np.array([stock_curve(matrix) for matrix in stock_ssim(maps.pixels.numpy())])

    assert list(findings.by_epoch) == [1, 4, 6]
    for epoch, curve in findings.by_epoch.items():
        assert curve.cut == pytest.approx(curves(epoch).mean(0), abs=1e-3)
    for label, name in enumerate(CLASSES):
        assert findings.by_class[name].curve.cut == pytest.approx(curves(4)[label::3].mean(0), abs=1e-3)


def test_the_background_is_tested_at_the_first_epoch_and_the_best(findings):
    assert [each.epoch for each in findings.background] == [1, 4]
    assert findings.background[-1].whole == findings.validation_accuracy


def test_each_class_gets_its_share_of_images():
    found = examine(subject(validation=tinted(30, 1)), 7, 0).findings
    assert [each.curve.images for each in found.by_class.values()] == [7, 7, 7]
    assert {each.images for each in found.by_epoch.values()} == {16}


def test_a_crowd_of_classes_or_epochs_has_a_short_legend_and_all_its_numbers(findings):
    curves = [MeanCurve.mean_of(np.array([[0.1, 0.2, 0.3]]) + number / 1e4) for number in range(1000)]
    classes = {f"c{n}": ClassFindings(validation_accuracy=1, curve=curve) for n, curve in enumerate(curves)}
    crowded = findings.changed(by_class=classes, by_epoch=dict(enumerate(curves[:50], 1)))
    for chart, count, named in (
        (curves_by_class(crowded, ""), 1000, {"c0", "c999"}),
        (curves_by_epoch(crowded, ""), 50, {"epoch 1", "epoch 4 (best)", "epoch 50"}),
    ):
        legend = {text.get_text() for text in chart.figure.legends[0].get_texts()}
        assert named <= legend
        assert len(legend) <= 8
        assert chart.numbers["curve"].nunique() == count
