"""What the cluster has or could grow to, and each trial's share of it."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil
import ray
import yaml

from selector.ray_address import cluster_address
from selector.settings import SelectSettings
from selector.slots import Slot
from trainers.errors import UserError

CPUS_BESIDE_A_GPU = 2
MEMORY_SHARE = 0.7
BYTES_A_PROCESS = 1e9
BYTES_A_PIXEL = 1750
"""ResNet-50's activations in 32 bits, for each pixel of a batch."""
LAUNCHER_FILE = "~/ray_bootstrap_config.yaml"
"""`ray up` leaves it on the head. Ray has no call that tells what the autoscaler may start."""


@dataclass(frozen=True)
class Capacity:
    nodes: tuple[Slot, ...]
    settings: SelectSettings
    memory: float = math.inf
    """Bytes. Known for a private Ray, which is often on a laptop."""

    @classmethod
    def measure(cls, settings: SelectSettings) -> Self:
        """An autoscaling cluster counts with all the nodes that it may start."""
        alive = [Slot.of(node["Resources"]) for node in ray.nodes() if node["Alive"]]
        launched_with = Path(LAUNCHER_FILE).expanduser()
        if not cluster_address():
            return cls(tuple(alive), settings, psutil.virtual_memory().total)
        if launched_with.exists():
            return cls.of(alive, yaml.safe_load(launched_with.read_text()), settings)
        return cls(tuple(alive), settings)

    @classmethod
    def of(cls, alive: list[Slot], launcher: Mapping[str, Any], settings: SelectSettings) -> Self:
        """`launcher` is a cluster file, as `ray up` completes it. On-premises ones name no resources."""
        groups = dict(launcher.get("available_node_types", {}))
        head = groups.pop(launcher.get("head_node_type"), {})
        workers = [
            Slot.of(group["resources"]) for group in groups.values() for _ in range(group["max_workers"])
        ]
        workers.sort(key=lambda node: (node.gpus, node.cpus), reverse=True)
        grown = [Slot.of(head.get("resources", {})), *workers[: launcher.get("max_workers")]]
        return cls(tuple(max(alive, grown, key=lambda nodes: sum(node.cpus for node in nodes))), settings)

    def slot(self, trials: int, probing: bool = False) -> Slot:
        """The share of each of a round's trials. The same round always gets the same, so results repeat."""
        gpus = self._gpu_share(trials, probing)
        sizes = [node.cpus for node in self.nodes if node.cpus and (node.gpus or not gpus)] or [1]
        # No larger than a typical node, so that a trial still fits somewhere when the largest is lost.
        most = min(statistics.median_low(sizes), CPUS_BESIDE_A_GPU if gpus else max(sizes))
        wanted = min(trials, self.room_for(Slot(1, gpus)))
        even = next(cpus for cpus in range(most, 0, -1) if self.room_for(Slot(cpus, gpus)) >= wanted)
        # Where memory is short, fewer trials run at once, each on more CPUs.
        while not gpus and even < most and min(trials, self.room_for(Slot(even))) > self._fit_in_memory():
            even += 1
        return Slot(self.settings.cpus_per_trial or even, gpus)

    def room_for(self, trial: Slot) -> int:
        return sum(node.room_for(trial) for node in self.nodes)

    def require_room(self) -> None:
        workers = self.settings.workers
        if self.room_for(slot := self.slot(workers)) < workers:
            cpus, gpus = sum(node.cpus for node in self.nodes), sum(node.gpus for node in self.nodes)
            raise UserError(
                f"Ray can never supply {workers} × ({slot.cpus} CPU, {slot.gpus:g} GPU): it has at most "
                f"{cpus} CPU and {gpus:g} GPU, on {len(self.nodes)} node(s). "
                "Lower --workers, --cpus-per-trial or --gpus-per-trial."
            )

    def _fit_in_memory(self) -> float:
        pixels = self.settings.chosen_recipe().batch_size * self.settings.image_size**2
        return MEMORY_SHARE * self.memory / (BYTES_A_PROCESS + BYTES_A_PIXEL * pixels)

    def _gpu_share(self, trials: int, probing: bool) -> float:
        if self.settings.gpus_per_trial is not None:
            return self.settings.gpus_per_trial
        cards = sum(node.gpus for node in self.nodes)
        if not cards:
            return 0
        most_on_a_card = 4 if self.settings.image_size <= 128 else 2 if self.settings.image_size <= 256 else 1
        shares = [1 / sharing for sharing in (1, 2, 4) if probing and sharing <= most_on_a_card] or [1]
        return next((share for share in shares if cards / share >= trials), shares[-1])
