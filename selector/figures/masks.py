"""What the background test keeps and what it blanks."""

import numpy as np
import pandas as pd

from selector.figures.chart import Chart
from selector.figures.mosaic import mosaic
from trainers.background import Segmented

EXAMPLES = 8


def example_masks(segmented: Segmented, title: str) -> Chart:
    """From the least green photo to the most, so that the mask's failures show too."""
    shares = segmented.masks_nhw.mean((1, 2))
    ranks = np.linspace(0, len(shares) - 1, min(EXAMPLES, len(shares))).round().astype(int)
    shown = np.argsort(shares, kind="stable")[ranks]
    examples = Segmented(segmented.pixels_nhwc[shown], segmented.masks_nhw[shown], segmented.labels[shown])
    tiles = [*examples.pixels_nhwc, *examples.green_only, *examples.without_plant]
    captions = [f"{share:.0%} green" for share in shares[shown]]
    captions += ["green only"] * len(shown) + ["plant blanked"] * len(shown)
    numbers = pd.DataFrame({"example": np.arange(1, len(shown) + 1), "green_share": shares[shown]})
    return Chart(mosaic(tiles, captions, len(shown), title), numbers)
