"""The one training loop: for probes and winners, on a CPU, a GPU or several workers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

from trainers.data.augment import DRAWS_PER_IMAGE, augment, to_unit_range
from trainers.data.batches import Batches
from trainers.devices import fast_dtype, mixed_precision, send
from trainers.memory import SMALLEST, ImagesAtOnce
from trainers.models.network import normalise
from trainers.optimisers import make_optimisers
from trainers.recipes import Recipe


class PeerLost(Exception):
    """Another worker of the same training has gone."""


@dataclass(frozen=True)
class Step:
    """Where an epoch stands after an optimiser step."""

    number: int
    of: int
    total_loss: Tensor

    def mean_loss(self) -> float:
        """Waits for the device, so it is not for every step."""
        return self.total_loss.item() / self.number


class Trainer:
    """An epoch depends only on the weights, the optimisers' state, the seed and its own number."""

    def __init__(
        self,
        model: nn.Module,
        images: Batches,
        recipe: Recipe,
        seed: int,
        balance: bool = False,
        at_once: ImagesAtOnce | None = None,
    ) -> None:
        self.model = model.to(images.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = make_optimisers(self.model, recipe)
        self._images, self._recipe, self._seed, self._balance = images, recipe, seed, balance
        self._at_once = at_once or ImagesAtOnce(recipe.batch_size)
        self._scaler = torch.GradScaler(
            images.device.type, enabled=fast_dtype(images.device) == torch.float16
        )
        self._rank, self._workers = place_among_workers()

    def epoch(self, number: int, rate_at: Callable[[int, int], float]) -> Iterator[Step]:
        """Train, yielding after each step. `rate_at(step, steps)` is the learning rate, steps counted from 0."""
        random = np.random.default_rng([self._seed, number])
        batches = self._shuffle(random)
        sizes = [len(batch) for batch in batches]
        uniform = random.spawn(self._workers)[self._rank].uniform(-1, 1, (sum(sizes), DRAWS_PER_IMAGE))
        draws = send(self._images.device, torch.from_numpy(uniform).float()).split(sizes)
        total_loss = torch.zeros((), device=self._images.device)
        for step, (pixels_nhwc, labels) in enumerate(self._images.read(batches)):
            if not self.model.training:
                self.model.train()
            loss = self._at_once.attempt(partial(self._backpropagate, pixels_nhwc, labels, draws[step]))
            total_loss = total_loss + self._average_among_workers(loss)
            self._update(rate_at(step, len(batches)))
            yield Step(step + 1, len(batches), total_loss)

    def _shuffle(self, random: np.random.Generator) -> list[np.ndarray]:
        """This worker's share of each batch. Batches are evened out, so that the last is not tiny."""
        labels = self._images.images.labels
        if self._balance:
            weights = 1 / np.bincount(labels)[labels]
            order = random.choice(len(labels), len(labels), p=weights / weights.sum())
        else:
            order = random.permutation(len(labels))
        fewest = SMALLEST * self._workers
        order = np.resize(order, max(len(order), fewest))
        steps = min(-(-len(order) // (self._recipe.batch_size * self._workers)), len(order) // fewest)
        return [batch[self._rank :: self._workers] for batch in np.array_split(order, steps)]

    def _backpropagate(self, pixels_nhwc: Tensor, labels: Tensor, draws: Tensor, at_once: int) -> Tensor:
        """The batch's gradient, added up over as many pieces as memory requires."""
        self.model.zero_grad()
        pieces = min(-(-len(labels) // at_once), len(labels) // SMALLEST)
        total = torch.zeros((), device=labels.device)
        for pixels, truth, draw in zip(
            *(t.tensor_split(pieces) for t in (pixels_nhwc, labels, draws)), strict=True
        ):
            images_nchw = normalise(augment(to_unit_range(pixels), draw, self._recipe.augmentation))
            with mixed_precision(labels.device):
                logits = self.model(images_nchw)
            loss = cross_entropy(logits, truth, self._recipe.label_smoothing).mean() * (
                len(truth) / len(labels)
            )
            self._scaler.scale(loss).backward()
            total += loss.detach()
        return total

    def _average_among_workers(self, loss: Tensor) -> Tensor:
        """Averages the gradients too. Unlike DistributedDataParallel, it lets one worker retry in pieces."""
        if self._workers > 1:
            tensors = [loss, *(weight.grad for weight in self.model.parameters() if weight.grad is not None)]
            flat = torch.cat([tensor.reshape(-1) for tensor in tensors]) / self._workers
            try:
                distributed.all_reduce(flat)
            except RuntimeError as error:
                raise PeerLost(str(error)) from error
            for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(mean.view(tensor.shape))
        return loss

    def _update(self, rate: float) -> None:
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["rate"]
            self._scaler.step(optimiser)
        self._scaler.update()


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float = 0) -> Tensor:
    """Each image's loss. `logits` is N×classes, or N×classes×heads for a network with several heads."""
    truth = labels if logits.ndim == 2 else labels[:, None].expand(-1, logits.shape[2])
    return functional.cross_entropy(logits.float(), truth, reduction="none", label_smoothing=smoothing)


def place_among_workers() -> tuple[int, int]:
    """This process's rank, and the number of processes that train the same network."""
    together = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if together else (0, 1)
