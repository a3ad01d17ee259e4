"""Command-line options, made from the settings' own definitions."""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from trainers.errors import UserError
from trainers.paths import typed_path
from trainers.settings import Settings

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value on standard output.")


def settings_options(
    kind: type[Settings],
    flags: bool = True,
    without: Collection[str] = (),
    adjust: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Callable[[Command], Command]:
    """An option for each field; the command gets them checked, as `settings`. Without `flags`, each takes a value.

    Fields `without` an option may be filled by an option of the command's own, or by `adjust`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(**given: Any) -> Any:
            values = {
                name: value for name in kind.model_fields if (value := given.pop(name, None)) is not None
            }
            return command(settings=_checked(kind, adjust(values)), **given)

        for name, field in reversed(own_fields_first(kind).items()):
            if name not in without:
                with_settings = _option(name, field, flags)(with_settings)  # type: ignore[assignment]
        return with_settings

    return decorate


def own_fields_first(kind: type[Settings]) -> dict[str, FieldInfo]:
    """In the order of interest: a selection's own options before those of reading a dataset."""
    names = [
        name
        for base in kind.__mro__
        for name in vars(base).get("__annotations__", ())
        if name in kind.model_fields
    ]
    return {name: kind.model_fields[name] for name in names}


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def as_text(value: Any) -> str:
    """A setting as it is typed."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_arguments(settings: Settings) -> list[str]:
    """The options that give these settings again."""
    changed = settings.model_dump(exclude_defaults=True)
    return [
        option_name(name) + ("" if value is True else f"={as_text(value)}") for name, value in changed.items()
    ]


def _option(name: str, field: FieldInfo, flags: bool) -> Callable[[Command], Command]:
    if field.annotation is bool and flags:
        return click.option(option_name(name), is_flag=True, default=None, help=field.description)
    default = "" if field.default in (None, ()) else f"  [default: {as_text(field.default)}]"
    look: dict[str, Any] = {
        "metavar": _placeholder(field.annotation),
        "help": f"{field.description}{default}",
    }
    if isinstance(extra := field.json_schema_extra, dict):
        look |= {"metavar": "[TEXT]", "is_flag": False, "flag_value": extra["alone"]}
    return click.option(option_name(name), **look)


def _placeholder(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    if "tuple[" in str(annotation):
        return "N,N,..."
    return "N" if {int, float} & {annotation, *get_args(annotation)} else "TEXT"


def _checked(kind: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if problem["loc"]:
            name = str(problem["loc"][0])
            cause = f"{option_name(name)} {values[name]}: {cause}"
        raise UserError(f"{cause}.") from None


class TypedPath(click.Path):
    """The shell leaves the ~ of --output=~/x as it is."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(os.fsdecode(super().convert(typed_path(value), param, ctx)))
