import numpy as np
import pytest
import torch

from selector import probing
from selector.candidates import list_candidates
from selector.evidence import gather_evidence, probe_images
from selector.probing import probe
from selector.settings import SelectSettings
from tests.benches import labelled, last, make_bench, tinted
from trainers.data.labelled import Splits
from trainers.errors import UserError


def settings(**changes):
    return SelectSettings(**{"image_size": 32, "depths": (2,), "probe_images": 3} | changes)


def test_a_probe_does_not_depend_on_the_number_of_epochs(tmp_path):
    short, long = (last(probe(*make_bench(tmp_path / str(n), settings(epochs=n)), False)) for n in (2, 500))
    assert short.probe.curves == long.probe.curves
    assert short.epochs[0].number == 1


def test_a_shared_probe_gives_each_depth_the_curve_and_score_of_its_own_checkpoint(tmp_path):
    bench, candidates = make_bench(tmp_path, settings(depths=(1, 2, 4)))
    last(probe(bench, candidates, True))
    for record in map(bench.store.latest, candidates):
        network = bench.network(record.depth)
        network.load_state_dict(bench.store.weights(record, 1))
        own = gather_evidence(network, probe_images(bench.splits.validation, 3, seed=0))
        np.testing.assert_allclose(record.probe.curves, own.curves, atol=1e-3)
        assert record.probe.layer_names == tuple(own.layers)
        assert (record.probe.untrained_curve is not None) == (record.depth == 4)


@pytest.mark.parametrize(("tolerance", "steps", "epoch"), [(probing.SETTLED_SLOPE, 128, 0), (0, 200, 1)])
def test_on_a_large_set_a_probe_ends_once_its_curve_has_settled(
    tmp_path, monkeypatch, tolerance, steps, epoch
):
    monkeypatch.setattr(probing, "SETTLED_SLOPE", tolerance)
    splits = Splits(("r", "g", "b"), tinted(400), tinted(9, 1), tinted(9, 2))
    bench, candidates = make_bench(tmp_path, settings(batch_size=2, learning_rate=1e-6), splits)
    record = last(probe(bench, candidates, False))
    assert (record.probe.steps, record.probe.steps_in_epoch, record.epochs[0].number) == (steps, 200, epoch)


def test_a_diverged_probe_is_an_error(tmp_path):
    with pytest.raises(FloatingPointError, match="diverged"):
        last(probe(*make_bench(tmp_path, settings(learning_rate=1e30)), False))


@pytest.mark.parametrize(("classes", "images", "seen"), [(3, 16, 3), (40, 40, 40), (1000, 64, 64)])
def test_probe_images_cover_every_class_up_to_the_cap(classes, images, seen):
    labels = np.concatenate([np.zeros(500, int), np.arange(classes).repeat(6)])
    chosen = probe_images(labelled(torch.empty(0), labels), None, seed=1)
    assert (len(set(chosen.rows)), len(set(chosen.labels))) == (images, seen)


def test_limits_leave_candidates_out():
    admitted, left_out = list_candidates(settings(depths=(3, 5, 7), max_parameters=1e6), classes=15)
    assert [(each.depth, each.layers, each.parameters) for each in admitted] == [
        (3, 14, 229_199),
        (5, 23, 892_495),
    ]
    assert [each.depth for each in left_out] == [7]
    assert len(list_candidates(settings(max_latency_ms=60_000), 3)[0]) == 1
    with pytest.raises(UserError, match="over --max-latency-ms"):
        list_candidates(settings(max_latency_ms=1e-6), 3)
