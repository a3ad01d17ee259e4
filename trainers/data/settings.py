"""How a dataset is found, read and split."""

import re
from contextlib import suppress
from typing import Literal

from pydantic import Field, field_validator

from trainers.data.framing import Framing
from trainers.paths import typed_path
from trainers.settings import CommaSeparated, Settings


class DataSettings(Settings):
    image_size: int = Field(
        default=224, ge=32, le=1024, description="Side, in pixels, of the square that the network sees."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seed of the split and of training.")
    split: CommaSeparated[float] = Field(
        default=(80, 10, 10), description="Proportions of train, validation and test."
    )
    keep_split: str | None = Field(
        default=None, description="The manifest.csv of an earlier run, whose photos stay in their splits."
    )
    group_by: Literal["auto", "subfolder", "none"] = Field(
        default="auto",
        description="What marks photos of one plant, which share a split: what the dataset itself says "
        "(auto), also the folder inside the class folder (subfolder), or nothing (none).",
    )
    group_pattern: str | None = Field(
        default=None,
        description=r"Regular expression that finds the plant in a file name, such as 'plant(\d+)'.",
    )
    label_case: Literal["refuse", "merge", "keep"] = Field(
        default="refuse", description="What to do with labels that differ only in letter case."
    )
    data_root: str | None = Field(
        default=None,
        description="Folder or s3:// prefix in which named datasets are looked for "
        "(default: $CUTCURVE_DATA_ROOT, or else the current folder).",
    )
    label_table: str | None = Field(
        default=None,
        description="Label table for the photos in DATASET, a path on this machine or inside DATASET; "
        "'none' takes the labels from the folders.",
    )
    sheet: str | None = Field(default=None, description="The workbook's sheet that holds the labels.")
    file_column: str | None = Field(default=None, description="The label table's column of file names.")
    label_column: str | None = Field(default=None, description="The label table's column of classes.")
    group_column: str | None = Field(default=None, description="Its column of plants or plots, or 'none'.")
    observation_column: str | None = Field(default=None, description="Its column of observations, or 'none'.")
    organ_column: str | None = Field(default=None, description="Its column of organs, or 'none'.")
    split_column: str | None = Field(default=None, description="Its column of splits, or 'none'.")
    max_unreadable: float = Field(
        default=0.2, ge=0, lt=1, description="Stop when more than this fraction of the photos is unusable."
    )
    max_unpacked_gb: float = Field(
        default=200, gt=0, description="Refuse an archive that unpacks to more gigabytes than this."
    )

    @property
    def framing(self) -> Framing:
        return Framing(self.image_size)

    @field_validator("split")
    @classmethod
    def _three_shares(cls, shares: tuple[float, ...]) -> tuple[float, ...]:
        if len(shares) != 3 or min(shares) <= 0:
            raise ValueError("needs three positive numbers, for train, validation and test, such as 80,10,10")
        return shares

    @field_validator("group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return pattern

    @field_validator("keep_split", "data_root", "label_table")
    @classmethod
    def _anchored(cls, address: str | None) -> str | None:
        return anchored(address)


def anchored(address: str | None) -> str | None:
    """Recorded settings must mean the same when a run is resumed from another folder."""
    if address and address != "none":
        with suppress(OSError):  # What is wrong with the path is told when it is opened.
            if (path := typed_path(address)).exists():
                return str(path.absolute())
    return address
