"""The one training loop: for probes and winners, on a CPU, a GPU or several workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from trainers.data.augment import DRAWS_PER_IMAGE, augment, to_unit_range
from trainers.data.batches import Batches
from trainers.devices import fast_dtype, mixed_precision, placed_on, send
from trainers.memory import SMALLEST, ImagesAtOnce
from trainers.models.network import normalise
from trainers.optimisers import make_optimisers
from trainers.recipes import Augmentation, Recipe
from trainers.workers import average_among_workers, from_first_worker, place_among_workers


@dataclass(frozen=True)
class Step:
    """Where an epoch stands after an optimiser step."""

    number: int
    of: int
    total_loss: Tensor
    rate: float

    def mean_loss(self) -> float:
        """Waits for the device, so it is not for every step."""
        return self.total_loss.item() / self.number


class Batch(NamedTuple):
    pixels_nhwc: Tensor
    labels: Tensor
    draws: Tensor
    weights: Tensor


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
        self.model = placed_on(images.device, model)
        self.optimisers = make_optimisers(self.model, recipe)
        self._images, self._recipe, self._seed, self._balance = images, recipe, seed, balance
        self._at_once = at_once or ImagesAtOnce(recipe.batch_size)
        self._scaler = torch.GradScaler(
            images.device.type, enabled=fast_dtype(images.device) == torch.float16
        )
        self._rank, self._workers = place_among_workers()
        # Each worker has gathered statistics of its own. Those of frozen layers would stay apart for good.
        statistics = {name: each.cpu() for name, each in self.model.named_buffers()}
        self.model.load_state_dict(from_first_worker(statistics), strict=False)

    def epoch(self, number: int, rate_at: Callable[[int, int], float]) -> Iterator[Step]:
        """Train, yielding after each step. `rate_at(step, steps)` is the learning rate, steps counted from 0."""
        random = np.random.default_rng([self._seed, number])
        batches = self._shuffle(random)
        changes: list[Augmentation | None] = [self._recipe.augmentation] * len(batches)
        if self._recipe.augmentation.extra_batch_only:
            changes = [*[None] * len(batches), self._recipe.augmentation]
            batches.append(self._shuffle(random)[0])
        draws, weights = self._draw(batches, random.spawn(self._workers)[self._rank])
        total_loss = torch.zeros((), device=self._images.device)
        self._start_training()
        for step, (pixels_nhwc, labels) in enumerate(self._images.read(batches)):
            if not self.model.training:
                self._start_training()
            batch = Batch(pixels_nhwc, labels, draws[step], weights[step])
            loss = self._at_once.attempt(partial(self._backpropagate, batch, changes[step]))
            if self._workers > 1:
                gradients = (weight.grad for weight in self.model.parameters() if weight.grad is not None)
                average_among_workers([loss, *gradients])
            total_loss = total_loss + loss
            self._update(rate := rate_at(step, len(batches)))
            yield Step(step + 1, len(batches), total_loss, rate)

    def _start_training(self) -> None:
        self.model.train()
        for module in self.model.modules():
            own = list(module.parameters(recurse=False))
            if own and not any(weight.requires_grad for weight in own):
                module.eval()  # A frozen batch norm keeps its statistics too.

    def _draw(
        self, batches: list[np.ndarray], random: np.random.Generator
    ) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
        """For each batch, its images' random numbers and their weights in the loss, whose mean is 1."""
        order, given = np.concatenate(batches), self._images.images.weights
        uniform = random.uniform(-1, 1, (len(order), DRAWS_PER_IMAGE))
        torch.manual_seed(random.integers(2**63))  # For dropout.
        weights = np.ones(len(order)) if given is None else given[order] / given.mean()
        sizes, device = [len(batch) for batch in batches], self._images.device
        draws, shares = (
            send(device, torch.from_numpy(each).float()).split(sizes) for each in (uniform, weights)
        )
        return draws, shares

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

    def _backpropagate(self, batch: Batch, change: Augmentation | None, at_once: int) -> Tensor:
        """The batch's gradient, added up over as many pieces as memory requires."""
        self.model.zero_grad()
        count, device = len(batch.labels), batch.labels.device
        pieces = min(-(-count // at_once), count // SMALLEST)
        total = torch.zeros((), device=device)
        for piece in map(Batch, *(each.tensor_split(pieces) for each in batch)):
            images_nchw = to_unit_range(piece.pixels_nhwc)
            images_nchw = normalise(augment(images_nchw, piece.draws, change) if change else images_nchw)
            with mixed_precision(device):
                logits = self.model(images_nchw)
            losses = cross_entropy(logits, piece.labels, self._recipe.label_smoothing)
            loss = (losses.movedim(0, -1) * piece.weights).mean() * (len(piece.labels) / count)
            self._scaler.scale(loss).backward()
            total += loss.detach()
        return total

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
