"""Training as a competent user would assemble it: ImageFolder, torchvision's transforms and a DataLoader."""

import os
import time
from itertools import islice

import torch
from torch.utils.data import DataLoader, Subset
from torchvision import datasets
from torchvision.transforms import v2

from trainers.devices import CPU, mixed_precision
from trainers.models.network import MEAN, STD

# What cutcurve's recipes do, in torchvision's words.
MODERN = [v2.RandomHorizontalFlip(), v2.RandomAffine(180, (0.06, 0.06)), v2.ColorJitter(0.1, 0.1, 0.1)]
PAPER = [v2.RandomHorizontalFlip(), v2.RandomAffine(0, scale=(0.8, 1.2), shear=0.2)]


def stock_loader(folder, size, changes=(), batch=32, paths=None, workers=None, device=CPU):
    """`paths`, relative to the folder, choose some of its photos. Photos that are changed are shuffled too."""
    steps = [v2.Resize((size, size)), *changes, v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
    photos = datasets.ImageFolder(folder, v2.Compose([*steps, v2.Normalize(MEAN, STD)]))
    if paths is not None:
        numbers = {os.path.relpath(path, folder): number for number, (path, _) in enumerate(photos.samples)}
        photos = Subset(photos, [numbers[path] for path in paths])
    workers = min(8, os.cpu_count()) if workers is None else workers
    options = {"num_workers": workers, "persistent_workers": workers > 0, "pin_memory": device.type == "cuda"}
    return DataLoader(photos, batch, shuffle=bool(changes), drop_last=bool(changes), **options)


class StockTrainer:
    """`tuned` adds what few users do on a CPU: 16 bits, channels-last and the fused optimiser."""

    def __init__(self, model, tuned=False, device=CPU, rate=1e-3):
        self.layout = torch.channels_last if tuned else torch.contiguous_format
        self.model, self.device, self.tuned = model.to(device, memory_format=self.layout), device, tuned
        self.optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=tuned or None)

    def logits(self, images):
        images = images.to(self.device, memory_format=self.layout, non_blocking=True)
        with mixed_precision(self.device) if self.tuned else torch.autocast(self.device.type, enabled=False):
            return self.model(images).float()

    def epoch(self, batches, schedule=None):
        self.model.train()
        for images, labels in batches:
            self.optimiser.zero_grad()
            truth = labels.to(self.device, non_blocking=True)
            torch.nn.functional.cross_entropy(self.logits(images), truth, label_smoothing=0.1).backward()
            self.optimiser.step()
            if schedule:
                schedule.step()

    @torch.no_grad()
    def accuracy(self, loader):
        self.model.eval()
        return (
            torch.cat([self.logits(images).argmax(1) == labels for images, labels in loader])
            .float()
            .mean()
            .item()
        )

    def seconds_a_step(self, loader, steps):
        """After two steps to warm up."""
        batches = iter(loader)
        self.epoch(islice(batches, 2))
        started = time.perf_counter()
        self.epoch(islice(batches, steps))
        return (time.perf_counter() - started) / steps
