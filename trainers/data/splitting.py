"""A stratified split of whole groups, in which photos that were split before stay where they are."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from trainers.data.census import SPLITS, TEST, TRAIN, VALIDATION
from trainers.data.dealing import Group, deal

UNSET = len(SPLITS)


def assign_splits(photos: pd.DataFrame, shares: Sequence[float], seed: int) -> pd.Series:
    """The split of each photo. The order of the rows has no bearing on it.

    Columns: `label`; `group`; `lot`, a text shared by a group, from which its turn is drawn; `trusted`;
    `split`, the user's, which is kept; and `earlier`, the split that the photo had before. The last two
    may be blank. Only a split that the user did not supply is made, out of the training photos.
    """
    groups = pd.factorize(photos["group"])[0]
    labels = pd.factorize(photos["label"])[0]
    given, earlier = _numbers(photos["split"]), _numbers(photos["earlier"])
    train = SPLITS.index(TRAIN)
    missing = [number for number in map(SPLITS.index, (TEST, VALIDATION)) if number not in given]

    splits = np.where(given == UNSET, _lowest_in_group(given, groups), given)
    trusted = photos["trusted"].to_numpy(bool)
    pool = ~np.isin(groups, groups[(given != train) & (given != UNSET)])
    splits[pool] = UNSET
    # A group that has come to span two splits, through a new photo that joins them, is dealt again.
    kept = _lowest_in_group(earlier, groups)
    torn = np.isin(groups, groups[(earlier != UNSET) & (earlier != kept)])
    stays = pool & ~torn & np.isin(kept, [train, *missing])
    splits[stays] = kept[stays]
    splits[pool & np.isin(groups, groups[~trusted])] = train

    def by_class(rows: np.ndarray) -> np.ndarray:
        return np.bincount(labels[rows], minlength=labels.max() + 1)

    turns = _turns(photos["lot"], photos["group"], seed)
    whole = shares[train] + sum(shares[number] for number in missing)
    for step, number in enumerate(missing):
        free = splits == UNSET
        free_turns, free_groups, groups_by_class = _tally(turns[free], labels[free], labels.max() + 1)
        held = by_class(splits == number)
        wanted = np.floor(by_class(pool & trusted) * shares[number] / whole + 0.5).astype(int) - held
        # Each split that is filled later, and lacks the class, has a group of it set aside.
        set_aside = sum(by_class(splits == later) == 0 for later in [*missing[step + 1 :], train])
        spare = groups_by_class - set_aside
        taken = deal(free_groups, wanted.tolist(), spare.tolist(), (held == 0).tolist())
        splits[np.isin(turns, free_turns[list(taken)])] = number
    splits[splits == UNSET] = train
    return pd.Series(np.array(SPLITS)[splits], index=photos.index, dtype=str)


def find_leaks(photos: pd.DataFrame) -> np.ndarray:
    """Which photos have a group mate in an earlier split: train comes before validation, then test."""
    splits = _numbers(photos["split"])
    return splits > _lowest_in_group(splits, pd.factorize(photos["group"])[0])


def _numbers(splits: pd.Series) -> np.ndarray:
    return pd.Index([*SPLITS, ""]).get_indexer(splits)


def _lowest_in_group(splits: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return pd.Series(splits).groupby(groups).transform("min").to_numpy()


def _turns(lots: pd.Series, groups: pd.Series, seed: int) -> np.ndarray:
    """Each photo's group's place in a shuffle. A hash, unlike a generator, is the same in every version."""
    draws = [hashlib.sha256(f"{seed} {lot}".encode()).hexdigest()[:16] for lot in lots.tolist()]
    return pd.factorize(pd.Series(draws, index=lots.index, dtype=str) + groups, sort=True)[0]


def _tally(turns: np.ndarray, labels: np.ndarray, classes: int) -> tuple[np.ndarray, list[Group], np.ndarray]:
    """The distinct turns in order, the group of each, and the number of groups that each class is in."""
    pairs, counts = np.unique(turns * classes + labels, return_counts=True)
    pair_turns, pair_labels = np.divmod(pairs, classes)
    distinct, starts = np.unique(pair_turns, return_index=True)
    members = list(zip(pair_labels.tolist(), counts.tolist(), strict=True))
    groups = [members[start:end] for start, end in pairwise([*starts.tolist(), len(members)])]
    return distinct, groups, np.bincount(pair_labels, minlength=classes)
