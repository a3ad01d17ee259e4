"""The stages of a training. Most families have one; HGO-CNN has the paper's."""

from dataclasses import dataclass

WHOLE = ""
"""The only stage of a family that trains all at once."""
PROBE, ORGAN, GENERIC, SPECIES, FINAL = "probe", "organ", "generic", "species", "final"
ORGAN_SHARE, GENERIC_SHARE = 0.2, 0.4
CONTENDING = (WHOLE, SPECIES)
"""The stages that train the whole network and leave validation unseen. Only their epochs can be the best."""
FINAL_RATE = 0.1
"""Of the recipe's. The last fine-tuning has no validation left to tell it when to slow down."""


@dataclass(frozen=True)
class Stage:
    name: str
    epochs: range


def share_among_hgo_stages(epochs: int) -> tuple[int, int, int]:
    organ, generic = (max(1, round(epochs * share)) for share in (ORGAN_SHARE, GENERIC_SHARE))
    return organ, generic, epochs - organ - generic


def lay_out_stages(lengths: dict[str, int], probe: int) -> list[Stage]:
    """Epochs are numbered on from the probe, which is epoch 1. One that ended early is 0, and is made up for."""
    stages, start, end = [], probe + 1, 2
    for name, length in lengths.items():
        end += length
        stages.append(Stage(name, range(start, end)))
        start = end
    return stages
