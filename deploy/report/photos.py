"""The report's sections on the photos: their background, and their census."""

import pandas as pd

from deploy.finished import FinishedRun
from deploy.report.background import background_blocks
from deploy.report.page import Block, Facts, Note, Section, Table
from selector.review import BACKGROUND_IMAGES
from trainers.background import Segmented
from trainers.data.findings import class_counts
from trainers.data.material import Material
from trainers.wording import counted

MOST_FILES = 200


def background_section(finished: FinishedRun) -> Section:
    review, seed = finished.outcome.review, finished.plan.settings.seed
    tested = finished.material.dataset.splits().validation.sample(BACKGROUND_IMAGES, seed)
    return Section(
        "Background test", background_blocks(review.background, Segmented.of(tested), finished.plan.chance)
    )


def data_section(material: Material) -> Section:
    census = material.dataset.census
    counts = class_counts(material.dataset.manifest).reindex(list(census.classes), fill_value=0)
    headline = {
        "Classes": len(counts),
        **{split.capitalize(): count for split, count in counts.sum().items()},
    }
    blocks: list[Block] = [Facts({label: f"{count:,}" for label, count in headline.items()})]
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
