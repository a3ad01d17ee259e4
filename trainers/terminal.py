"""Progress and notes, on standard error."""

from rich.console import Console

# Markup is off, so that a class or file name with brackets stays text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str, style: str | None = None) -> None:
    console.print(message, style=style, soft_wrap=True)
