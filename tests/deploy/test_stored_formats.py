import shutil

import pytest
import torch

from deploy.plan import PLAN, Plan
from selector.decision import decide
from selector.run_store import RunStore
from selector.training import train_in_full
from tests.benches import last, make_bench, tinted
from tests.commands import PROJECT
from trainers.classifier import Classifier
from trainers.formats import FORMAT
from trainers.store import open_store

STORED = [PROJECT / "tests" / "stored" / f"format-{version}" for version in range(1, FORMAT + 1)]


@pytest.mark.parametrize("stored", STORED)
def test_a_stored_run_goes_on_to_its_end(tmp_path, stored):
    folder = shutil.copytree(stored / "run", tmp_path / "run")
    plan = RunStore(open_store(str(folder))).read(PLAN, Plan)
    bench, _ = make_bench(folder, plan.settings)
    before = bench.store.latest(plan.candidates[0])
    assert decide([before], plan.rule).waiting_for == (1,)
    assert bench.store.evidence(before)["maps"].shape == (6, 3, 32, 32)
    after = last(train_in_full(bench, before))
    assert [epoch.number for epoch in after.epochs] == [1, 2, 3, 4]
    assert [epoch.validation for epoch in after.epochs[:3]] == [epoch.validation for epoch in before.epochs]
    assert after.test.accuracy == 1


@pytest.mark.parametrize("stored", STORED)
def test_a_stored_model_still_knows_its_classes(stored):
    model, images = Classifier.load(stored / "model.safetensors"), tinted(9, seed=5)
    assert (model.card.classes, model.card.image_size) == (["red", "green", "blue"], 32)
    assert model(torch.from_numpy(images.pixels)).argmax(1).tolist() == images.labels.tolist()
