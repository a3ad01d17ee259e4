"""Which photos must share a split: those of one plant or observation, and identical ones."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trainers.data.settings import DataSettings
from trainers.errors import UserError


def find_ties(photos: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    """A column for each thing that marks photos of one plant, blank where it is unknown."""
    ties = photos[["group", "observation"] if settings.group_by != "none" else []].copy()
    if settings.group_by == "subfolder":
        ties["subfolder"] = photos["subfolder"]
        _require_a_plant(ties["subfolder"], photos, "--group-by subfolder")
    if settings.group_pattern:
        pattern = re.compile(settings.group_pattern)
        ties["pattern"] = [_plant_in(path, pattern) for path in photos["path"]]
        _require_a_plant(ties["pattern"], photos, f"--group-pattern {pattern.pattern}")
    return ties.loc[:, (ties != "").any()]


def _plant_in(path: str, pattern: re.Pattern[str]) -> str:
    match = pattern.search(path if "/" in pattern.pattern else path.rpartition("/")[2])
    if not match:
        return ""
    return " ".join(match.groups("")) if pattern.groups else match[0]


def _require_a_plant(plants: pd.Series, photos: pd.DataFrame, option: str) -> None:
    if (plants == "").all():
        raise UserError(
            f"{option} finds no plant in any photo, such as {photos['path'].iloc[0]}. Change or drop it."
        )


def join_groups(photos: pd.DataFrame, ties: pd.DataFrame) -> pd.DataFrame:
    """`group` and `lot` for each photo. Ties chain: a copy of a photo brings that photo's plant along."""
    count = len(photos)
    rows, firsts = [], []
    for values in (photos["look"], *(ties[column].str.casefold() for column in ties)):
        known = np.flatnonzero(values != "")
        rows.append(known)
        firsts.append(pd.Series(known).groupby(pd.factorize(values.iloc[known])[0]).transform("first"))
    edges = np.concatenate(rows), np.concatenate(firsts)
    components = connected_components(coo_array((np.ones(len(edges[0])), edges), (count, count)))[1]

    def least(values: pd.Series) -> pd.Series:
        codes, names = pd.factorize(values.where(values != ""), sort=True)
        lowest = pd.Series(np.where(codes < 0, len(names), codes)).groupby(components).transform("min")
        return pd.Series(names.append(pd.Index([""])).take(lowest), index=photos.index)

    plant = pd.Series("", index=photos.index)
    for position, column in enumerate(ties):
        # Plant 12 and observation 12 are not the same thing.
        names = least(ties[column])
        plant = plant.where((plant != "") | (names == ""), f"{column} " + names if position else names)
    # The lot of a lone photo is its content, so that renaming or moving it changes nothing.
    return pd.DataFrame(
        {
            "group": plant.where(plant != "", least(photos["path"])),
            "lot": plant.where(plant != "", least(photos["content"])),
        }
    )
