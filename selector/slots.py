"""A share of a machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Slot:
    """The resources of a node, or of a trial on it."""

    cpus: int
    gpus: float = 0

    @classmethod
    def of(cls, resources: Mapping[str, float]) -> Self:
        return cls(int(resources.get("CPU", 0)), resources.get("GPU", 0))

    @classmethod
    def granted(cls, placement: Any) -> Self:
        return cls.of(placement.required_resources)

    @property
    def power(self) -> float:
        """What speed and cost are taken to be proportional to."""
        return self.gpus or self.cpus

    def as_resources(self) -> dict[str, float]:
        return {"CPU": self.cpus, "GPU": self.gpus} if self.gpus else {"CPU": self.cpus}

    def room_for(self, trial: "Slot") -> int:
        by_cpus = self.cpus // trial.cpus
        return min(by_cpus, int(self.gpus) * int(1 / trial.gpus)) if trial.gpus else by_cpus
