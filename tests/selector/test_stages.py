"""HGO-CNN's stages, and its baseline, through the one loop."""

import pytest
import torch

from selector.probing import probe
from selector.records import Candidate
from selector.settings import SelectSettings
from selector.training import train_in_full
from tests.benches import labelled, last, make_bench, tinted
from trainers.data.labelled import Splits
from trainers.optimisers import make_optimisers
from trainers.recipes import PATIENCE

SMALL = {"width": 0.125, "image_size": 32, "probe_images": 2, "batch_size": 8}
HGO = SelectSettings(
    model="hgo", depths=(2,), stage_epochs=(2, 2, 2), final_epochs=1, curve_epochs="2-8", **SMALL
)


def start(folder, settings=HGO):
    train, validation = tinted(24, size=73), tinted(6, 1, size=73)
    organs = labelled(train.pixels[:16], train.labels[:16] % 2)
    by_organ = Splits(("flower", "leaf"), organs, organs, organs)
    bench, candidates = make_bench(
        folder, settings, Splits(tuple("rgb"), train, validation, validation, by_organ)
    )
    return bench, last(probe(bench, candidates, False))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    bench, record = start(tmp_path_factory.mktemp("hgo"))
    return bench, last(train_in_full(bench, record))


def test_the_stages_follow_one_another_and_only_the_whole_network_can_be_best(trained):
    _, record = trained
    assert [epoch.stage for epoch in record.epochs] == [
        *("probe", "organ", "organ", "generic", "generic", "species", "species", "final")
    ]
    assert (record.best.stage, record.kept.stage) == ("species", "final")


@pytest.mark.parametrize(
    ("before", "after", "learning"),
    [
        (1, 3, {"shared", "organ", "organ_head"}),
        (3, 5, {"generic", "top", "fc"}),
        (5, 7, {"generic", "species", "top", "fc"}),
        (7, 8, {"generic", "species", "top", "fc"}),
    ],
)
def test_nothing_frozen_moves_not_even_a_statistic(trained, before, after, learning):
    bench, record = trained
    old, new = (bench.store.weights(record, epoch) for epoch in (before, after))
    assert {name.split(".")[0] for name in old if not old[name].equal(new[name])} == learning


def test_frozen_layers_get_no_backward_pass(trained):
    bench, _ = trained
    network, recorded = bench.network(2), {}
    for name in ("shared", "organ", "generic"):
        network.get_submodule(name).register_forward_hook(
            lambda _, __, output, name=name: recorded.update({name: output.grad_fn is not None})
        )
    bench.part(network, "species").train()(torch.randn(2, 3, 32, 32))
    assert recorded == {"shared": False, "organ": False, "generic": True}


def test_the_new_convolutions_learn_at_ten_times_the_papers_rate(trained):
    bench, record = trained
    network = bench.network(2)
    trainer = bench.trainer(bench.part(network, "species"), record.recipe, "species")
    next(trainer.epoch(1, lambda *_: record.recipe.rate_at(0)))
    (optimiser,) = trainer.optimisers
    groups = {id(weight): group for group in optimiser.param_groups for weight in group["params"]}
    rates = {
        (name.split(".")[0], groups[id(each)]["lr"])
        for name, each in network.named_parameters()
        if id(each) in groups
    }
    assert rates == {("generic", 0.01), ("species", 0.1), ("top", 0.01), ("fc", 0.01)}
    assert isinstance(optimiser, torch.optim.SGD)
    assert (optimiser.defaults["momentum"], optimiser.defaults["weight_decay"]) == (0.9, 1e-4)
    assert [epoch.learning_rate for epoch in record.epochs[1:]] == [*[0.01] * 6, 0.001]


def test_the_rate_falls_tenfold_each_time_that_validation_stalls():
    recipe, stall = HGO.chosen_recipe(), [0.5] * PATIENCE
    assert recipe.rate_at(0, [0.4, *stall]) == 0.01
    assert recipe.rate_at(0, [0.5, *stall]) == pytest.approx(0.001)
    assert recipe.rate_at(0, [0.5, *stall, 0.6, *stall]) == pytest.approx(0.0001)


def test_stopping_after_every_epoch_changes_nothing(tmp_path, trained):
    bench, unbroken = trained
    again, record = start(tmp_path)
    while not (record := again.store.latest(record)).trained:
        next(report for report in train_in_full(again, record) if isinstance(report, Candidate))
    torch.testing.assert_close(
        again.store.weights(record, 8), bench.store.weights(unbroken, 8), rtol=0, atol=0
    )


@pytest.mark.parametrize(("pretrained", "first"), [(True, "units.10"), (False, "units.0")])
def test_the_baseline_fine_tunes_only_its_top(tmp_path, pretrained, first):
    bench, (candidate,) = make_bench(tmp_path, SelectSettings(model="vgg16_top", **SMALL))
    model = bench.network(13).for_stage("", pretrained)
    (optimiser,) = make_optimisers(model, candidate.recipe)
    assert optimiser.param_groups[0]["params"][0] is model.get_parameter(f"{first}.conv.weight")
