"""Labels and a model's classes, matched by name."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np


def class_numbers(labels: Collection[str], classes: Sequence[str]) -> np.ndarray:
    """Each label's place among `classes`, or −1. Letter case counts only where it tells two classes apart."""
    names, numbers = set(labels), {name: number for number, name in enumerate(classes)}
    ours, theirs = (Counter(map(str.casefold, each)) for each in (classes, names))
    folded = {
        key: number for name, number in numbers.items() if ours[key := name.casefold()] == theirs[key] == 1
    }
    return np.array([numbers.get(name, folded.get(name.casefold(), -1)) for name in labels], np.int64)
