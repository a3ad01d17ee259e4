"""The settings of a training: the network, its recipe, and what it learns from."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trainers.data.framing import Framing
from trainers.data.settings import DataSettings, anchored
from trainers.models.families import ALIASES, FAMILIES, Family, Residual, Shape, TwoPaths, find_model
from trainers.recipes import RECIPES, Recipe
from trainers.settings import CommaSeparated
from trainers.stages import FINAL, GENERIC, ORGAN, SPECIES, WHOLE, share_among_hgo_stages

HGO_ONLY = ("fusion", "stage_epochs", "final_epochs", "organ_data")
RATE_WITHOUT_BATCH_NORM = 0.25
"""At the full rate, the ReLUs of a deep plain network die."""
WEIGHTS_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt")


class TrainingSettings(DataSettings):
    model: str = Field(
        default="resnet50",
        description=f"The family of networks: {', '.join(FAMILIES)}. "
        f"Or one of the paper's: {', '.join(ALIASES)}.",
    )
    pretrained: str | None = Field(
        default=None,
        json_schema_extra={"alone": "true"},
        description="Start from ImageNet weights: the family's (the option alone, or true), timm's by name, or a "
        "file's. By default only hgo and vgg16_top do, at full width; false turns that off.",
    )
    width: float = Field(default=1, gt=0, le=4, description="Scales every layer's channels. Not for ResNets.")
    epochs: int = Field(default=100, ge=1, le=10_000, description="Epochs of a training, its probe included.")
    recipe: Literal["auto", "modern", "finetune", "paper"] = Field(
        default="auto",
        description="How to train. auto is paper for hgo and vgg16_top, finetune with --pretrained, else modern.",
    )
    learning_rate: float | None = Field(
        default=None, gt=0, description="Peak learning rate, instead of the recipe's."
    )
    batch_size: int | None = Field(
        default=None, ge=2, description="Images a step on each worker, instead of the recipe's."
    )
    balance: bool = Field(default=False, description="Draw every class equally often in training.")
    train_fraction: float = Field(
        default=1, gt=0, le=1, description="Train on this share of each class's training photos, such as 0.1."
    )
    noisy_data: str | None = Field(
        default=None, description="A second dataset, with less reliable labels. It is only ever trained on."
    )
    noisy_weight: float = Field(
        default=0.5, gt=0, le=1, description="What a noisy photo counts in the loss, beside a trusted one."
    )
    train_on: Literal["both", "trusted", "noisy"] = Field(
        default="both", description="Which photos to train on, where there are noisy ones."
    )
    organ_data: str | None = Field(
        default=None, description="For hgo: a dataset of organ labels, as its classes or its organ column."
    )
    fusion: Literal["sum", "concat"] = Field(
        default="sum", description="For hgo: how its branches are joined."
    )
    stage_epochs: CommaSeparated[int] | None = Field(
        default=None,
        description="For hgo: epochs of the organ, generic and species stages. "
        "They replace --epochs, which they otherwise share as 1 to 2 to 2.",
    )
    final_epochs: int = Field(
        default=0, ge=0, description="For hgo: further epochs on training and validation photos together."
    )

    @field_validator("model")
    @classmethod
    def _family_name(cls, name: str) -> str:
        return find_model(name)[0]

    @field_validator("pretrained", mode="before")
    @classmethod
    def _yes_no_or_source(cls, source: Any) -> Any:
        return (
            text.lower() if (text := str(source)).lower() in ("true", "false") else source and anchored(text)
        )

    @field_validator("noisy_data", "organ_data")
    @classmethod
    def _anchored_sets(cls, address: str | None) -> str | None:
        return anchored(address)

    @field_validator("stage_epochs")
    @classmethod
    def _three_stages(cls, lengths: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if lengths is not None and (len(lengths) != 3 or min(lengths) < 1):
            raise ValueError("needs three positive numbers, for organ, generic and species, such as 10,20,20")
        return lengths

    @model_validator(mode="after")
    def _fit_the_family(self) -> Self:
        for name in HGO_ONLY:
            if not self.staged and getattr(self, name) != TrainingSettings.model_fields[name].default:
                raise ValueError(f"--{name.replace('_', '-')} is only for --model hgo")
        if self.staged and not self.stage_epochs and self.epochs < 4:
            raise ValueError("HGO-CNN needs --epochs 4 or more: one for its probe and one for each stage")
        if self.width != 1 and isinstance(self.family, Residual):
            raise ValueError(f"{self.family.title} has one width: leave out --width")
        if self.pretrained == "true" and not (self.family.imagenet and self.width == 1):
            raise ValueError(
                f"There are no ImageNet weights of {self.model} at width {self.width:g}: "
                "leave out --pretrained, or give it a file"
            )
        return self

    @property
    def family(self) -> Family:
        return FAMILIES[self.model]

    @property
    def framing(self) -> Framing:
        return Framing.for_network(self.image_size, self.family.multi_scale)

    @property
    def staged(self) -> bool:
        return isinstance(self.family, TwoPaths)

    @property
    def starting_weights(self) -> str | None:
        """A file, or timm's name of a model. None for random weights."""
        by_default = self.family.multi_scale and self.width == 1
        if self.pretrained == "true" or (self.pretrained is None and by_default):
            return self.family.imagenet
        return None if self.pretrained == "false" else self.pretrained

    @property
    def stage_lengths(self) -> dict[str, int]:
        """Epochs after the probe, by stage."""
        if not self.staged:
            return {WHOLE: self.epochs - 1}
        lengths = self.stage_epochs or share_among_hgo_stages(self.epochs - 1)
        return dict(zip((ORGAN, GENERIC, SPECIES, FINAL), (*lengths, self.final_epochs), strict=True))

    @property
    def last_epoch(self) -> int:
        return 1 + sum(self.stage_lengths.values())

    def shape(self, organs: int) -> Shape:
        return Shape(image_size=self.image_size, width=self.width, fusion=self.fusion, organs=organs)

    def chosen_recipe(self) -> Recipe:
        name: str = self.recipe
        if name == "auto":
            name = "paper" if self.family.multi_scale else "finetune" if self.starting_weights else "modern"
        if name == "paper" and (self.family.multi_scale or self.model == "shallow"):
            name = "hgo paper" if self.family.multi_scale else "shallow paper"
        recipe = RECIPES[name]
        if recipe.optimiser == "muon" and not self.family.batch_norm:
            recipe = replace(recipe, learning_rate=recipe.learning_rate * RATE_WITHOUT_BATCH_NORM)
        changes = self.model_dump(include={"learning_rate", "batch_size"}, exclude_none=True)
        augmentation = replace(recipe.augmentation, multi_scale=self.family.multi_scale)
        return replace(recipe, augmentation=augmentation, **changes)


def is_weights_file(source: str) -> bool:
    return source.endswith(WEIGHTS_SUFFIXES) or Path(source).is_file()
