import pytest
import torch
import torchvision
from torch import nn

from selector.settings import SelectSettings
from trainers.models.families import Shape, build_network
from trainers.models.pretrained import load_pretrained, start_from

BRANCH = [(256, 56)] * 3 + [(512, 28)] * 3 + [(512, 14)] * 3


@pytest.mark.parametrize(("fusion", "fused"), [("sum", 512), ("concat", 1024)])
def test_at_full_size_it_is_the_papers_network(fusion, fused):
    shapes = {}
    with torch.device("meta"):
        network = build_network("hgo", 9, 10_000, shape=Shape(fusion=fusion))
        for name, module in network.named_modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                module.register_forward_hook(
                    lambda _, __, out, name=name: shapes.update({name: out.shape[1:3]})
                )
        network(torch.empty(2, 3, 224, 224))

    def of(part):
        return [tuple(shape) for name, shape in shapes.items() if name.split(".")[0] == part]

    assert of("shared") == [(64, 224), (64, 224), (128, 112), (128, 112)]
    assert of("organ") == of("generic") == BRANCH
    assert [each.conv.weight.shape for each in network.species] == [(512, fused, 1, 1), (512, 512, 1, 1)]
    assert network.top.first.linear.in_features == 512 * 7 * 7
    assert of("top") + of("fc") == [(4096,), (4096,), (10_000,)]
    norms = [name for name, module in network.named_modules() if isinstance(module, nn.BatchNorm2d)]
    assert norms == ["organ.12.norm", "generic.12.norm", "species.0.norm", "species.1.norm"]


def test_both_fusions_of_the_branches():
    organ, generic = torch.tensor([1.0, 2]).view(1, 2, 1, 1), torch.tensor([10.0, 20]).view(1, 2, 1, 1)
    for fusion, expected in (("sum", [11, 22]), ("concat", [1, 2, 10, 20])):
        network = build_network("hgo", 1, 2, shape=Shape(image_size=32, width=0.1, fusion=fusion))
        assert network.fuse(organ, generic).flatten().tolist() == expected


def test_by_default_only_the_full_width_starts_from_imagenet():
    assert SelectSettings(model="hgo").starting_weights == "vgg16.tv_in1k"
    assert SelectSettings(model="hgo", width=0.5).starting_weights is None
    assert SelectSettings(model="hgo", pretrained="false").starting_weights is None


@pytest.mark.parametrize("timms_names", [False, True])
def test_both_branches_and_the_top_start_from_vgg16(tmp_path, timms_names):
    """A generated file with VGG-16's layout, at an eighth of its width."""
    narrow = [each if each == "M" else each // 8 for each in torchvision.models.vgg.cfgs["D"]]
    features, first, second = (
        torchvision.models.vgg.make_layers(narrow),
        nn.Linear(64 * 49, 512),
        nn.Linear(512, 512),
    )
    names = ("pre_logits.fc1.", "pre_logits.fc2.") if timms_names else ("classifier.0.", "classifier.3.")
    weights = features.state_dict(prefix="features.") | first.state_dict(prefix=names[0])
    weights |= second.state_dict(prefix=names[1])
    if timms_names:
        weights["pre_logits.fc1.weight"] = first.weight.detach().view(512, 64, 7, 7)
    torch.save(weights, tmp_path / "vgg16.pth")

    for size in (224, 64):
        settings = SelectSettings(
            model="hgo", width=0.125, image_size=size, pretrained=str(tmp_path / "vgg16.pth")
        )
        network, images = (
            build_network("hgo", 9, 3, shape=settings.shape(2)).eval(),
            torch.randn(1, 3, 32, 32),
        )
        start_from(network, load_pretrained(settings, 9))
        for path in network.paths():
            torch.testing.assert_close(path(images), features[:-1](images))
        for ours, theirs in ((network.top.first, first), (network.top.second, second)):
            assert ours.linear.bias.equal(theirs.bias) == (size == 224)
