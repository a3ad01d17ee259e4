"""The base of all settings. Each field is defined once; options and `MLproject` follow it."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Item = TypeVar("Item")


def _split_at_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


CommaSeparated = Annotated[tuple[Item, ...], BeforeValidator(_split_at_commas)]


class Settings(BaseModel):
    """Checked on construction. Modules that define settings import no heavy library: `--help` reads them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
