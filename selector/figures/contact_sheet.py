"""A row of photos for each class: the very pixels that the network gets."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from selector.figures.style import class_label, legible
from trainers.data.census import SPLITS, TEST, TRAIN, VALIDATION
from trainers.data.prepared import Dataset

SHEET_COLUMNS = {TRAIN: 6, VALIDATION: 2, TEST: 2}
MOST_CLASSES = 40


def draw_contact_sheet(dataset: Dataset, path: Path) -> None:
    splits, side, gap = dataset.splits(), 96, 3
    shown = splits.classes[:MOST_CLASSES]
    pitch = side + gap
    lefts = np.cumsum([0, *(columns * pitch + 5 * gap for columns in SHEET_COLUMNS.values())])
    sheet = Image.new("RGB", (int(lefts[-1]), len(shown) * pitch), "white")
    for left, (split, columns) in zip(lefts, SHEET_COLUMNS.items(), strict=False):
        images = getattr(splits, split)
        for label in range(len(shown)):
            for column, pixels in enumerate(images.read(np.flatnonzero(images.labels == label)[:columns])):
                sheet.paste(
                    Image.fromarray(pixels).resize((side, side)), (left + column * pitch, label * pitch)
                )

    figure = Figure(figsize=(sheet.width / 100, sheet.height / 100), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False)
    axes.imshow(sheet)
    axes.set_xticks(lefts[:-1], SPLITS, ha="left")
    axes.set_yticks(np.arange(len(shown)) * pitch + side / 2, map(class_label, shown, range(len(shown))))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    part = f", the first {len(shown)} of {len(splits.classes):,} classes" if shown != splits.classes else ""
    title = f"{legible(dataset.census.name, 'The photos')} at {dataset.census.image_size} px{part}"
    axes.set_title(title, loc="left", weight="bold")
    figure.savefig(path, bbox_inches="tight", pil_kwargs={"compress_level": 1})
