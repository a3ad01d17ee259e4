"""One spelling for each class."""

import unicodedata
from collections import defaultdict

import pandas as pd

from trainers.errors import UserError
from trainers.wording import some_of


def tidy_label(label: str) -> str:
    """Spacing and macOS's decomposed accents never tell classes apart."""
    return " ".join(unicodedata.normalize("NFC", label).split())


def unify_labels(labels: pd.Series, label_case: str) -> pd.Series:
    """Letter case is usually a slip, but can tell classes apart: AA, Aa and aa."""
    labels = labels.map({label: tidy_label(label) for label in labels.unique()}).astype(str)
    spellings = defaultdict(list)
    for label in labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        spellings[label.casefold()].append(label)
    clashes = [" and ".join(forms) for forms in spellings.values() if len(forms) > 1]
    if not clashes or label_case == "keep":
        return labels
    if label_case == "refuse":
        raise UserError(
            f"Some labels differ only in letter case: {some_of(clashes, 3)}. Use --label-case merge if they "
            "are one class, or --label-case keep if they are not."
        )
    return labels.map({label: forms[0] for forms in spellings.values() for label in forms})


def organ_keys(organs: pd.Series) -> pd.Series:
    """`LeafScan`, `leaf scan` and `leaf_scan` are one organ."""
    return organs.str.casefold().str.replace(r"[\s_-]", "", regex=True)
