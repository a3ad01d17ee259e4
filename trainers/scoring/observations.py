"""An observation is photos of one plant. Its probabilities are the mean of theirs."""

import numpy as np


class Average:
    def __init__(self) -> None:
        self.count = 0
        self._sum = np.zeros(1)

    def add(self, probabilities: np.ndarray) -> None:
        self.count += 1
        self._sum = self._sum + probabilities

    @property
    def probabilities(self) -> np.ndarray:
        return self._sum / self.count
