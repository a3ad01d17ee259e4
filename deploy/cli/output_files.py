"""The files that commands are told to write."""

from dataclasses import dataclass
from pathlib import Path

import click

from trainers.errors import UserError
from trainers.paths import typed_path


@dataclass
class OutputFile(click.ParamType):
    """A link is followed, so that writing replaces the file and not the link."""

    allow_dash: bool = False
    name = "file"

    def convert(self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        if (text := str(value)) == "-" and self.allow_dash:
            return Path(text)
        path = typed_path(text)
        try:
            if "://" in text:
                cause = "it is not on this machine"
            elif text == "-" or text.startswith(("/dev/std", "/dev/fd/")):
                cause = "it is a stream"
            elif text.endswith("/") or (path.exists() and not path.is_file()):
                cause = "it is not a regular file"
            else:
                return path.resolve()
        except (OSError, RuntimeError) as error:  # RuntimeError is for links that go in a circle.
            cause = getattr(error, "strerror", str(error))
        dash = ", or - for standard output" * self.allow_dash
        raise UserError(f"Cannot write {text}: {cause}. Give the name of a local file{dash}.")


run_file_option = click.option(
    "--run-file",
    type=OutputFile(),
    help="Write a PlantCLEF run file, with the 100 likeliest classes of each observation.",
)
