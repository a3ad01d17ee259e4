"""How each class fares, and what it is taken for. `predicted` and `truth` are positions in `classes`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def class_scores(predicted: np.ndarray, truth: np.ndarray, classes: Sequence[object]) -> pd.DataFrame:
    """A row for each class, in order: class, precision, recall, f1, support.

    Precision is NaN for a class that is never predicted; recall and F1 for one that has no images.
    """
    support, claimed, hits = (
        pd.Series(np.bincount(labels, minlength=len(classes)))
        for labels in (truth, predicted, truth[predicted == truth])
    )
    return pd.DataFrame(
        {
            "class": list(classes),
            "precision": hits / claimed,
            "recall": hits / support,
            "f1": (2 * hits / (support + claimed)).where(support > 0),
            "support": support,
        }
    )


def confusion_counts(predicted: np.ndarray, truth: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """The confusion matrix without its zeros, the largest first: true, predicted, count."""
    cells, counts = np.unique(truth.astype(np.int64) * len(classes) + predicted, return_counts=True)
    names, (rows, columns) = pd.Index(classes), np.divmod(cells, len(classes))
    table = pd.DataFrame({"true": names[rows], "predicted": names[columns], "count": counts})
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)
