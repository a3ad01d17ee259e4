"""The confusion matrix, for any number of classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from selector.figures.chart import Chart
from selector.figures.style import class_label, new_figure

MOST_CLASSES = 24


def confusion_matrix(counts: pd.DataFrame, classes: Sequence[str], title: str) -> Chart:
    """Of `confusion_counts`. Of many classes the most confused are drawn, and the others share a row and a column."""
    names = pd.Index(classes)
    true, predicted = names.get_indexer(counts["true"]), names.get_indexer(counts["predicted"])
    shown = _most_confused(true, predicted, len(classes))
    labels = [class_label(classes[position], position) for position in shown]
    labels += [f"the other {len(classes) - len(shown):,}"] * (len(shown) < len(classes))
    place = np.full(len(classes), len(shown))
    place[shown] = np.arange(len(shown))
    matrix = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(matrix, (place[true], place[predicted]), counts["count"].to_numpy())
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    if len(shown) < len(classes):
        # Their right answers and their mistakes among themselves cannot be told apart in one cell.
        matrix[-1, -1] = shares[-1, -1] = 0

    side, margin = max(0.28 * len(labels), 3), 0.07 * max(map(len, labels))
    figure = new_figure(title, side + margin + 1.8, side + 0.75 * margin + 1)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="none", aspect="auto")
    for row, column in np.argwhere(matrix):
        count, colour = matrix[row, column], "white" if shares[row, column] > 0.35 else "black"
        size = 8 if count < 1000 else 6
        axes.text(column, row, count, ha="center", va="center", size=size, color=colour, in_layout=False)
    axes.set_xticks(range(len(labels)), labels, size=8.5, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels, size=8.5)
    axes.set(xlabel="taken for", ylabel="true class")
    figure.colorbar(image, label="share of the true class's photos", format=PercentFormatter(1), aspect=35)
    return Chart(figure, counts)


def _most_confused(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """The classes of the commonest mistakes, which come first, in the classes' order."""
    if classes <= MOST_CLASSES + 1:
        return np.arange(classes)
    in_mistakes = np.column_stack([true, predicted])[true != predicted].ravel()
    return np.sort(pd.unique(np.concatenate([in_mistakes, true, np.arange(classes)]))[:MOST_CLASSES])
