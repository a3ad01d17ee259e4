"""The contract that every family keeps."""

import pytest
import torch
import torchvision

from selector.candidates import list_candidates
from selector.evidence import gather_evidence
from selector.settings import SelectSettings
from tests.benches import tinted
from trainers.classifier import Classifier, ModelCard
from trainers.models.every_depth import EveryDepth
from trainers.models.families import FAMILIES, Residual, Shape, build_network, find_model
from trainers.models.network import count_parameters

SMALL = Shape(image_size=32, width=0.125, organs=2)


def cut(family, depth, seed=0):
    return build_network(family, depth, 3, seed, SMALL).eval()


@pytest.mark.parametrize("family", FAMILIES)
def test_every_depth_can_be_built_and_no_other(family):
    full = FAMILIES[family].full_depth
    with torch.device("meta"):
        for depth in (1, *FAMILIES[family].depths, full):
            network = build_network(family, depth, 3, shape=Shape(image_size=75))
            assert network(torch.empty(2, 3, 75, 75)).shape == (2, 3)
    assert network.multi_scale == FAMILIES[family].multi_scale
    for depth in (0, full + 1):
        with pytest.raises(ValueError, match=f"from 1 to {full}"):
            cut(family, depth)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_cut_learns_has_a_curve_and_can_be_stored(family, tmp_path):
    width = {} if isinstance(FAMILIES[family], Residual) else {"width": SMALL.width}
    settings = SelectSettings(model=family, depths=(2, 3), image_size=32, **width)
    (shallower, candidate), _ = list_candidates(settings, classes=3, organs=2)
    network, images = cut(family, 3), tinted(2, size=settings.framing.side)
    assert shallower.layers < candidate.layers
    assert candidate.parameters == count_parameters(network)

    evidence = gather_evidence(network, images)
    assert evidence.ssim.shape == (2, candidate.layers, candidate.layers)
    assert evidence.curves.isfinite().all()
    assert evidence.layers[: shallower.layers] == gather_evidence(cut(family, 2), images).layers

    network(torch.randn(2, 3, 32, 32))[:, 0].sum().backward()
    assert all(each.grad is not None for name, each in network.named_parameters() if "organ_head" not in name)

    card = ModelCard(family, 3, "abc", 32, "", settings.framing.resize, width=SMALL.width, organs="xy")
    stored, pixels = Classifier(card, network.state_dict()), torch.from_numpy(images.pixels)
    stored.save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model")(pixels).equal(stored(pixels))


@pytest.mark.parametrize("family", [name for name, family in FAMILIES.items() if not family.multi_scale])
def test_each_head_of_a_shared_network_is_a_whole_cut(family):
    shared, images = EveryDepth(cut(family, 4)).eval(), torch.randn(2, 3, 32, 32)
    for head in shared.heads:
        torch.nn.init.normal_(head.weight)
    for depth in range(1, 5):
        alone = shared.copy_into(cut(family, depth, seed=9), depth)
        torch.testing.assert_close(alone(images), shared(images)[:, :, depth - 1])


@pytest.mark.parametrize("family", ["resnet18", "resnet34", "resnet50", "resnet101", "resnext50"])
def test_the_full_depth_is_torchvisions(family):
    theirs = torchvision.models.get_model(family.replace("xt50", "xt50_32x4d"), num_classes=3).eval()
    with torch.device("meta"):
        ours = cut(family, FAMILIES[family].full_depth)
    ours.load_state_dict(theirs.state_dict(), assign=True)
    images = torch.randn(1, 3, 33, 33)
    torch.testing.assert_close(ours(images), theirs(images))


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("2-Conv-ResNet", 14),
        ("3 conv resnet", 31),
        ("4-CONV-RESNET", 56),
        ("Shallow-CNN-6", 6),
        ("shallow13", 13),
    ],
)
def test_the_papers_names_give_its_networks(name, layers):
    (candidate,), _ = list_candidates(SelectSettings(model=name, image_size=32), 2)
    assert candidate.layers == layers


def test_families_answer_to_their_usual_spellings():
    assert [find_model(name)[0] for name in ("ResNet-50", "HGO-CNN", "VGG-16")] == [
        "resnet50",
        "hgo",
        "vgg16",
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "alexnet"}, "one of resnet18"),
        ({"model": "2-Conv-ResNet", "depths": "5"}, "at depth 3"),
        ({"width": 0.5}, "one width"),
        ({"model": "shallow", "pretrained": "true"}, "no ImageNet weights"),
        ({"fusion": "concat"}, "only for --model hgo"),
        ({"model": "hgo", "probe": "shared"}, "--probe shared"),
        ({"curve_epochs": "3,9", "epochs": 8}, "between 1 and 8"),
    ],
)
def test_settings_that_do_not_fit_the_family_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        SelectSettings(**given)


def test_building_leaves_the_callers_random_numbers_alone():
    state = torch.get_rng_state()
    build_network("resnet50", 1, 2, seed=5)
    assert torch.get_rng_state().equal(state)
