"""The settings of a depth selection."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trainers.models.families import FAMILIES, find_model
from trainers.settings import CommaSeparated
from trainers.training_settings import TrainingSettings

MOST_PROBE_IMAGES = 64


class SelectSettings(TrainingSettings):
    depths: CommaSeparated[int] = Field(
        default=(),
        min_length=1,
        description="Candidate depths, in blocks; 1-16 is a range. By default the family's own: "
        f"{','.join(map(str, FAMILIES['resnet50'].depths))} for resnet50.",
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
    curve_epochs: CommaSeparated[int] = Field(
        default=(),
        description="Epochs after which to record the curve and keep the weights, beside first and best.",
    )
    max_parameters: float | None = Field(
        default=None, ge=1, description="Leave out candidates with more parameters than this, such as 2e6."
    )
    max_latency_ms: float | None = Field(
        default=None,
        gt=0,
        description="Leave out candidates that take longer for one image on this machine's CPU.",
    )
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

    @model_validator(mode="before")
    @classmethod
    def _depths_of_the_model(cls, given: dict[str, Any]) -> dict[str, Any]:
        name = str(given.get("model", cls.model_fields["model"].default))
        try:
            family, depth = find_model(name)
        except ValueError:
            return given  # The field's own check says so.
        if depth and [str(each) for each in cls._expand_ranges(given.get("depths", [depth]))] != [str(depth)]:
            raise ValueError(f"{name} is {family} at depth {depth}. For other depths give --model {family}")
        return {"depths": (depth,) if depth else FAMILIES[family].depths} | given

    @field_validator("depths", "curve_epochs", mode="before")
    @classmethod
    def _expand_ranges(cls, numbers: Any) -> Any:
        expanded: list[Any] = []
        for part in numbers.split(",") if isinstance(numbers, str) else numbers:
            first, _, last = str(part).strip().partition("-")
            is_range = first.isdecimal() and last.isdecimal() and int(first) <= int(last) <= 10_000
            expanded += range(int(first), int(last) + 1) if is_range else [part]
        return expanded

    @field_validator("depths", "curve_epochs")
    @classmethod
    def _in_order(cls, numbers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(numbers)))

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        family = self.family
        for depth in self.depths:
            if not 1 <= depth <= family.full_depth:
                raise ValueError(
                    f"{family.title} cannot be cut at depth {depth}: "
                    f"give depths from 1 to {family.full_depth}, its number of blocks"
                )
        if not all(1 <= epoch <= self.last_epoch for epoch in self.curve_epochs):
            raise ValueError(f"--curve-epochs must lie between 1 and {self.last_epoch}, the last epoch")
        if self.probe == "shared" and family.multi_scale:
            raise ValueError(f"{family.title} has no head for each block: leave out --probe shared")
        return self
