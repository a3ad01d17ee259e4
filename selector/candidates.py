"""The candidates of a run: their sizes, and which of them the user's limits leave out."""

import statistics
import timeit

import torch

from selector.graph import history, operation
from selector.layers import find_layers
from selector.records import Candidate, Record
from selector.settings import SelectSettings
from trainers.devices import CPU, placed_on
from trainers.errors import UserError
from trainers.models.families import build_network
from trainers.models.network import Network, count_parameters


class LeftOut(Record):
    depth: int
    reason: str


def list_candidates(
    settings: SelectSettings, classes: int, organs: int = 0
) -> tuple[list[Candidate], list[LeftOut]]:
    admitted, left_out = [], []
    image = torch.zeros(1, 3, settings.image_size, settings.image_size)
    for depth in settings.depths:
        network = build_network(settings.model, depth, classes, shape=settings.shape(organs))
        path = network.eval().requires_grad_(False).paths()[-1]
        nodes = history([network(image.clone().requires_grad_())])
        along_path = nodes if path is network else history([path(image.clone().requires_grad_())])
        candidate = Candidate(
            depth=depth,
            layers=len(find_layers(path, along_path)),
            parameters=count_parameters(network),
            multiply_adds=sum(
                node._saved_weight.numel() * torch.Size(node._input_metadata[0].shape[2:]).numel()
                for node in nodes
                if operation(node) == "Convolution"
            ),
            recipe=settings.chosen_recipe(),
        )
        if settings.max_parameters and candidate.parameters > settings.max_parameters:
            reason = f"it has {candidate.parameters:,} parameters, over --max-parameters"
            left_out.append(LeftOut(depth=depth, reason=reason))
        elif settings.max_latency_ms and (latency := latency_ms(network, image)) > settings.max_latency_ms:
            left_out.append(
                LeftOut(depth=depth, reason=f"it takes {latency:.1f} ms an image, over --max-latency-ms")
            )
        else:
            admitted.append(candidate)
    if not admitted:
        raise UserError(
            f"Even depth {left_out[0].depth} is left out: {left_out[0].reason}. "
            "Raise the limit, or give shallower --depths."
        )
    return admitted, left_out


def latency_ms(network: Network, image: torch.Tensor) -> float:
    network = placed_on(CPU, network)
    with torch.no_grad():
        return 1000 * statistics.median(timeit.repeat(lambda: network(image), number=1, repeat=11)[2:])
