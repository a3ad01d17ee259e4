"""The report's sections on the photos: their background, and their census."""

from dataclasses import asdict

import pandas as pd

from deploy.finished import FinishedRun
from deploy.report.page import Block, Facts, Note, Plot, Section, Table
from selector.figures.masks import example_masks
from selector.review import BACKGROUND_IMAGES
from trainers.background import Segmented
from trainers.data.census import TRAIN, counted
from trainers.data.findings import class_counts
from trainers.data.material import Material

MASKED_IMAGES = 32
"""The example masks are picked among as many."""
MOST_FILES = 200
RELIANCE_COLUMNS = {"whole": "whole_photo", "green_only": "green_only", "without_plant": "plant_blanked"}


def background_section(finished: FinishedRun) -> Section:
    review, seed = finished.outcome.champion.review, finished.plan.settings.seed
    if review is None:
        return Section("Background test", [])
    tested = finished.material.dataset.splits().validation.sample(BACKGROUND_IMAGES, seed)
    masks = example_masks(Segmented.of(tested.sample(MASKED_IMAGES, seed)), "Example masks")
    rows = pd.DataFrame(map(asdict, review.background)).rename(columns=RELIANCE_COLUMNS)
    accuracies = list(RELIANCE_COLUMNS.values())
    return Section(
        "Background test",
        [
            f"Does the champion look at the plant? Its accuracy on {review.background_images:,} validation photos: "
            "whole, with only the green pixels kept, and with those blanked out.",
            Table(rows, dict.fromkeys(accuracies, ".1%"), "background", bars=accuracies),
            Note(
                f"Always guessing the commonest class gets {finished.plan.chance:.1%}. Well above that with the plant "
                "blanked, the background or the outline gives the class away. A drop with only green kept means "
                "that the model needs what was removed, or is thrown by a black that it never saw in training."
            ),
            Plot(
                "masks",
                masks,
                f"The mask keeps {review.green_share:.0%} of all pixels. Trust the test only as far as it finds your "
                "plants: brown leaves, lesions and flowers defeat it.",
            ),
        ],
    )


def data_section(material: Material) -> Section:
    census = material.dataset.census
    counts = class_counts(material.dataset.manifest).reindex(list(census.classes), fill_value=0)
    headline = {
        "Classes": len(counts),
        **{split.capitalize(): count for split, count in counts.sum().items()},
    }
    blocks: list[Block] = [Facts({label: f"{count:,}" for label, count in headline.items()})]
    if (learnt := len(material.training_photos)) != counts[TRAIN].sum():
        blocks.append(f"This run trained on {counted(learnt, 'photo')}.")
    blocks += [*census.notes, *material.notes()]
    rows = counts.assign(all=counts.sum(axis=1)).reset_index(names="class")
    rows.insert(0, "number", rows.index + 1)
    blocks.append(Table(rows, {"number": "d"}, "class_counts", open_rows=12))
    if census.skipped:
        skipped = pd.DataFrame(file.model_dump() for file in census.skipped[:MOST_FILES])
        blocks += [f"Skipped {counted(len(census.skipped), 'file')}:", Table(skipped, open_rows=5)]
    blocks.append(
        Note("The folder data/ lists every photo, skipped file and duplicate, and has a contact sheet.")
    )
    return Section("The data", blocks)
