import pytest
import safetensors.torch
import timm
import torch
import torchvision

from selector.probing import probe
from selector.settings import SelectSettings
from tests.benches import last, make_bench
from trainers.errors import UserError
from trainers.models.families import build_network
from trainers.models.pretrained import load_pretrained, stage_weights, start_from
from trainers.store import open_store


def started(source, model, depth, **given):
    settings = SelectSettings(model=model, pretrained=str(source), depths=(depth,), **given)
    network = build_network(model, depth, 3, shape=settings.shape(organs=2)).eval()
    start_from(network, load_pretrained(settings, depth))
    return network


@pytest.fixture(scope="module")
def resnet18():
    return torchvision.models.resnet18().eval()


@pytest.mark.parametrize("kind", ["plain.pth", "wrapped.ckpt", "weights.safetensors"])
def test_a_file_as_people_save_it_fills_all_but_the_head(tmp_path, resnet18, kind):
    weights = resnet18.state_dict()
    if kind == "wrapped.ckpt":
        weights = {"epoch": 3, "state_dict": {f"module.{name}": each for name, each in weights.items()}}
    (safetensors.torch.save_file if kind.endswith("safetensors") else torch.save)(weights, tmp_path / kind)
    copy = stage_weights(tmp_path / kind, open_store(str(tmp_path / "storage")))
    for source in (tmp_path / kind, copy):
        own = started(source, "resnet18", 3).state_dict()
        assert all(each.equal(resnet18.state_dict()[name]) for name, each in own.items() if "fc" not in name)
        assert own["fc.weight"].shape == (3, 128)


def test_timms_weights_by_name_give_timms_features(hub_weights):
    theirs, images = timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), torch.randn(1, 3, 64, 64)
    for name in ("True", "timm/resnet18.a1_in1k"):
        ours = started(name, "resnet18", 8)
        features = torch.nn.Sequential(*ours.blocks())(ours.stem(images))
        torch.testing.assert_close(features, theirs.forward_features(images))


@pytest.mark.parametrize(("family", "layout"), [("vgg16", False), ("vgg16_bn", True)])
def test_torchvisions_vgg_gives_torchvisions_features(tmp_path, family, layout):
    theirs = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"], batch_norm=layout).eval()
    torch.save(theirs.state_dict(prefix="features."), tmp_path / "vgg.pth")
    images = torch.randn(1, 3, 32, 32)
    torch.testing.assert_close(started(tmp_path / "vgg.pth", family, 13).units(images), theirs[:-1](images))


def test_weights_of_another_network_are_refused(tmp_path, resnet18):
    weights = resnet18.state_dict()
    torch.save(weights, tmp_path / "18.pth")
    torch.save(weights | {"layer1.2.conv1.weight": torch.zeros(64, 64, 3, 3)}, tmp_path / "34.pth")
    torch.save(resnet18, tmp_path / "pickled.pth")
    (tmp_path / "page.safetensors").write_text("<html>")
    for source, model, message in [
        (tmp_path / "18.pth", "resnet50", r"layer1.0.conv1.weight is \(64, 64, 3, 3\)"),
        (tmp_path / "18.pth", "resnet34", "lacks layer1.2"),
        (tmp_path / "34.pth", "resnet18", "also has layer1.2"),
        (tmp_path / "pickled.pth", "resnet18", "could run code"),
        (tmp_path / "page.safetensors", "resnet18", "not a file of weights"),
        (tmp_path / "absent.pth", "resnet18", "No such file"),
        ("resnet18.nonsense", "resnet18", "neither a file nor a model"),
        ("resnetblur50.bt_in1k", "resnet50", "is not ResNet-50"),
        ("resnet34.a3_in1k", "resnet34", "could not be downloaded"),
    ]:
        with pytest.raises(UserError, match=message):
            started(source, model, 3)


def test_a_probe_starts_from_the_runs_own_copy_with_the_recipe_for_it(tmp_path, resnet18):
    torch.save(resnet18.state_dict(), file := tmp_path / "start.pth")
    settings = SelectSettings(
        model="resnet18", pretrained=str(file), depths=(1,), image_size=32, probe_images=2
    )
    bench, candidates = make_bench(tmp_path / "run", settings)
    bench.store.commit_pretrained(load_pretrained(settings, 1))
    file.unlink()
    record = last(probe(bench, candidates, False))
    assert record.recipe == SelectSettings(recipe="finetune").chosen_recipe()
    torch.testing.assert_close(
        bench.store.weights(record, 1)["conv1.weight"], resnet18.conv1.weight, atol=0.01, rtol=0
    )
