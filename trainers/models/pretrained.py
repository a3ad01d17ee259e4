"""Pretrained weights: from timm or a file, checked against the family, and put into any cut of it."""

import hashlib
import io
import re
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from trainers.errors import UserError
from trainers.models.families import Family, build_network
from trainers.models.network import MEAN, STD, Network
from trainers.store import Store, open_store
from trainers.training_settings import TrainingSettings, is_weights_file

Weights = dict[str, Tensor]
VGG_TOP = {
    "classifier.0": "top.first.linear",
    "classifier.3": "top.second.linear",
    "pre_logits.fc1": "top.first.linear",
    "pre_logits.fc2": "top.second.linear",
}
"""torchvision's names and timm's."""
HEADS = ("fc.", "head.", "classifier.", "top.")


def load_pretrained(settings: TrainingSettings, depth: int) -> Weights:
    """What cuts up to `depth` take from the file, or from timm's model. Nothing, for a start from random weights."""
    if not (source := settings.starting_weights):
        return {}
    family, shape = settings.model, settings.shape(organs=1)
    weights = _in_our_names(
        _read_file(source) if is_weights_file(source) else _download(source, settings.family)
    )
    with torch.device("meta"):
        cut, whole = (build_network(family, at, 1, shape=shape) for at in (depth, settings.family.full_depth))
    needed = _wanted_by(cut)
    problems = [
        f"its {name} is {tuple(weights[name].shape)}, not {tuple(own.shape)}"
        if name in weights
        else f"it lacks {name}"
        for name, own in needed.items()
        # The top fits only the image size that it was trained at. At another it starts afresh.
        if not name.startswith("top.") and not (name in weights and weights[name].shape == own.shape)
    ]
    known = _wanted_by(whole)
    problems += [
        f"it also has {name}" for name in weights if name not in known and not name.startswith(HEADS)
    ]
    if problems:
        raise UserError(
            f"{source} does not hold weights of {family} at depth {depth}: {problems[0]}. "
            "Give the --model, --depths and --width that they were made for."
        )
    return {name: weights[name] for name in needed if name in weights}


def stage_weights(path: Path, storage: Store) -> str:
    """The address of a copy that a cluster can read."""
    content = _bytes_of(str(path))
    storage.write(name := f"weights/{hashlib.sha256(content).hexdigest()[:32]}{path.suffix}", content)
    return f"{storage.uri}/{name}"


def start_from(network: Network, pretrained: Weights) -> None:
    own = network.state_dict()
    taken = {name: pretrained.get(network.pretrained_name(name) or "") for name in own}
    fitting = {
        name: each for name, each in taken.items() if each is not None and each.shape == own[name].shape
    }
    if "top.first.linear.weight" not in fitting:
        fitting = {name: each for name, each in fitting.items() if not name.startswith("top.")}
    network.load_state_dict(own | fitting)


def _wanted_by(network: Network) -> Weights:
    return {
        source: own
        for name, own in network.state_dict().items()
        if own.ndim and (source := network.pretrained_name(name))
    }


def _download(name: str, family: Family) -> Weights:
    import timm

    bare = name.removeprefix("hf-hub:").removeprefix("timm/")
    if bare not in (*timm.list_pretrained(), *timm.list_models(pretrained=True, include_tags=False)):
        raise UserError(
            f"--pretrained {name} is neither a file nor a model that timm knows, such as resnet50.a1_in1k."
        )
    # Some variants, such as resnetblur50, differ only in layers that have no weights.
    if bare.partition(".")[0] != (family.imagenet or "").partition(".")[0]:
        raise UserError(
            f"{name} is not {family.title}. Give the --model that it was made for, or other weights."
        )
    if (expected := timm.get_pretrained_cfg(bare)) and (expected.mean, expected.std) != (MEAN, STD):
        raise UserError(
            f"{name} was not trained with ImageNet's normalisation. Give other --pretrained weights."
        )
    try:
        return timm.create_model(bare, pretrained=True).state_dict()
    except Exception as error:  # The hub's client raises errors of three libraries.
        raise UserError(
            f"The weights {bare} could not be downloaded ({type(error).__name__}). Get model.safetensors from "
            f"https://huggingface.co/timm/{bare} and give its path as --pretrained."
        ) from error


def _read_file(path: str) -> Weights:
    stored = _bytes_of(path)
    try:
        if path.endswith(".safetensors"):
            return safetensors.torch.load(stored)
        content = torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
        inner = (content[key] for key in ("state_dict", "model_state_dict", "model") if key in content)
        return {name: each for name, each in next(inner, content).items() if isinstance(each, Tensor)}
    except Exception as error:  # A damaged file makes the unpickler raise nearly anything.
        raise UserError(
            f"{path} is not a file of weights. Give a .safetensors file, or a state dict saved by torch.save; "
            "a whole pickled model is not opened, since it could run code."
        ) from error


def _bytes_of(path: str) -> bytes:
    folder, _, name = path.rpartition("/")
    try:
        return open_store(folder).read(name)
    except OSError as error:
        raise UserError(
            f"--pretrained {path} cannot be read: {error.strerror or 'there is no such file'}."
        ) from None


def _in_our_names(weights: Mapping[str, Tensor]) -> Weights:
    """torchvision and timm number all of a VGG's modules in one row; we number its convolutions."""
    weights = {name.removeprefix("module."): each for name, each in weights.items() if each.ndim}
    convolutions = sorted(
        int(found[1])
        for name, each in weights.items()
        if each.ndim == 4 and (found := re.fullmatch(r"features\.(\d+)\.weight", name))
    )
    modules = dict(VGG_TOP)
    for number, index in enumerate(convolutions):
        modules[f"features.{index}"] = f"units.{number}.conv"
        modules[f"features.{index + 1}"] = f"units.{number}.norm"
    renamed = {}
    for name, each in weights.items():
        module, dot, kind = name.rpartition(".")
        # timm keeps the fully connected layers as convolutions.
        flat = each.flatten(1) if module in VGG_TOP and each.ndim == 4 else each
        renamed[modules.get(module, module) + dot + kind] = flat
    return renamed
