"""From a listing to the photos that can be used. The others join its skipped files."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from trainers.data.census import Skipped
from trainers.data.findings import require_mostly_usable
from trainers.data.fingerprints import fingerprint_files
from trainers.data.labels import unify_labels
from trainers.data.settings import DataSettings
from trainers.data.sources.listing import Listing, Photo
from trainers.wording import some_of


@dataclass(frozen=True)
class Sieve:
    listing: Listing
    settings: DataSettings
    source: str
    require_enough: Callable[[pd.Series, str], None]
    """Is given the labels that are left, and the source, after each step."""

    def readable(self) -> pd.DataFrame:
        """Each with its `content`. The listing gives up its own photos, to save memory."""
        listed = self.usable(
            pd.DataFrame(sorted(self.listing.photos), columns=Photo._fields).assign(problem="")
        )
        self.listing.photos.clear()
        listed["label"] = unify_labels(listed["label"], self.settings.label_case)
        return self.usable(
            listed.join(fingerprint_files(self.listing.root, listed["path"].tolist(), self.source))
        )

    def usable(self, photos: pd.DataFrame) -> pd.DataFrame:
        """Those that have no `problem`."""
        failed, skipped = photos["problem"] != "", self.listing.skipped
        skipped.extend(Skipped(path=file.path, reason=file.problem) for file in photos[failed].itertuples())
        require_mostly_usable((~failed).sum(), skipped, self.settings.max_unreadable, self.source)
        self.require_enough(photos.loc[~failed, "label"], self.source)
        if lost := sorted(set(photos["label"].unique()) - set(photos.loc[~failed, "label"].unique())):
            self.listing.notes.append(f"No usable photo, so these classes are left out: {some_of(lost)}.")
        return photos[~failed].drop(columns="problem").reset_index(drop=True)
