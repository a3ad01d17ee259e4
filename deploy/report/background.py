"""The background test on a page, for a run's report and for a diagnosis."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from deploy.report.page import Block, Note, Plot, Table
from selector.figures.masks import example_masks
from trainers.background import Reliance, Segmented
from trainers.wording import counted

COLUMNS = {"whole": "whole_photo", "green_only": "green_only", "without_plant": "plant_blanked"}


def background_blocks(
    scores: Sequence[Reliance], tested: Segmented, chance: float, prefix: str = ""
) -> list[Block]:
    rows, accuracies = pd.DataFrame(map(asdict, scores)).rename(columns=COLUMNS), list(COLUMNS.values())
    return [
        f"Does the model look at the plant? Its accuracy on {counted(len(tested.labels), 'validation photo')}: "
        "whole, with only the green pixels kept, and with those blanked out."
        + " Epoch 0 is a probe that ended before its first epoch did."
        * (scores[0].epoch == 0),
        Table(rows, dict.fromkeys(accuracies, ".1%"), f"{prefix}background", bars=accuracies),
        Note(
            f"Always guessing the commonest class gets {chance:.1%}. Well above that with the plant "
            "blanked, the background or the outline gives the class away. A drop with only green kept means "
            "that the model needs what was removed, or is thrown by a black that it never saw in training."
        ),
        Plot(
            f"{prefix}masks",
            example_masks(tested, "Example masks"),
            f"The mask keeps {tested.masks_nhw.mean():.0%} of all pixels. Trust the test only as far as it finds "
            "your plants: brown leaves, lesions and flowers defeat it.",
        ),
    ]
