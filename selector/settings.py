"""The settings of a depth selection."""

from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trainers.data.settings import DataSettings
from trainers.models.families import FAMILIES
from trainers.recipes import RECIPES, Recipe
from trainers.settings import CommaSeparated

MOST_PROBE_IMAGES = 64


class SelectSettings(DataSettings):
    model: Literal["resnet50"] = Field(default="resnet50", description="The family of networks to cut.")
    depths: CommaSeparated[int] = Field(
        default=(3, 5, 7, 10, 13, 16),
        min_length=1,
        description="Candidate depths, in blocks. 1-16 is a range.",
    )
    epochs: int = Field(
        default=100, ge=1, le=10_000, description="Epochs for each winner, its probe included."
    )
    winners: int = Field(
        default=2, ge=1, description="How many candidates the elbow sends on to full training."
    )
    strict: bool = Field(
        default=False, description="Follow the elbow alone: validation never calls in another depth."
    )
    probe: Literal["separate", "shared"] = Field(
        default="separate",
        description="One trial per candidate, or one deepest network with a head after each block.",
    )
    probe_images: int | None = Field(
        default=None,
        ge=2,
        description="Validation images behind each curve. "
        f"By default one of each class, at least 16 and at most {MOST_PROBE_IMAGES}.",
    )
    max_parameters: float | None = Field(
        default=None, ge=1, description="Leave out candidates with more parameters than this, such as 2e6."
    )
    max_latency_ms: float | None = Field(
        default=None,
        gt=0,
        description="Leave out candidates that take longer for one image on this machine's CPU.",
    )
    recipe: Literal["modern", "paper"] = Field(
        default="modern", description="How to train: our recipe or the paper's."
    )
    learning_rate: float | None = Field(
        default=None, gt=0, description="Peak learning rate, instead of the recipe's."
    )
    batch_size: int | None = Field(
        default=None, ge=2, description="Images a step on each worker, instead of the recipe's."
    )
    balance: bool = Field(default=False, description="Draw every class equally often in training.")
    search_trials: int = Field(
        default=0, ge=0, description="Extra full trainings in which Optuna searches the winners' recipe."
    )
    cpus_per_trial: int | None = Field(
        default=None, ge=1, description="By default a round shares all CPUs evenly."
    )
    gpus_per_trial: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="A share of one GPU, or 0 for none. By default GPUs are used if present.",
    )
    workers: int = Field(
        default=1, ge=1, description="Workers that train each winner together, through Ray Train."
    )

    @field_validator("depths", mode="before")
    @classmethod
    def _expand_ranges(cls, depths: Any) -> Any:
        expanded: list[Any] = []
        for part in depths.split(",") if isinstance(depths, str) else depths:
            first, _, last = str(part).strip().partition("-")
            is_range = first.isdecimal() and last.isdecimal() and int(first) <= int(last) < 1000
            expanded += range(int(first), int(last) + 1) if is_range else [part]
        return expanded

    @field_validator("depths")
    @classmethod
    def _shallowest_first(cls, depths: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(depths)))

    @model_validator(mode="after")
    def _depths_exist(self) -> Self:
        family = FAMILIES[self.model]
        for depth in self.depths:
            if not 1 <= depth <= family.full_depth:
                raise ValueError(
                    f"{family.title} cannot be cut at depth {depth}: "
                    f"give --depths from 1 to {family.full_depth}, its number of blocks"
                )
        return self

    def chosen_recipe(self) -> Recipe:
        changes = self.model_dump(include={"learning_rate", "batch_size"}, exclude_none=True)
        return replace(RECIPES[self.recipe], **changes)
