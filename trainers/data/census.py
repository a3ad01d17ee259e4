"""What a prepared dataset holds, and what the user should know about it."""

from pydantic import BaseModel, ConfigDict

from trainers.data.framing import Framing, Resize

SPLITS = TRAIN, VALIDATION, TEST = "train", "validation", "test"


class Skipped(BaseModel):
    path: str
    reason: str


class Census(BaseModel):
    """`leaked` images count in `splits`, where the user put them, but are not used."""

    model_config = ConfigDict(frozen=True)

    name: str
    source: str
    digest: str
    image_size: int
    resize: Resize = "squash"
    synthetic: bool
    images: int
    classes: dict[str, int]
    splits: dict[str, int]
    skipped: list[Skipped]
    duplicates: list[list[str]]
    leaked: list[str]
    notes: list[str]

    @property
    def framing(self) -> Framing:
        return Framing(self.image_size, self.resize)
