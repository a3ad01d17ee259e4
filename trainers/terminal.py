"""Results on standard output; progress and notes on standard error."""

from functools import partial

from rich.console import Console

from trainers.wording import printable

# Markup is off, so that a class or file name with brackets stays text.
_plain_console = partial(Console, markup=False, highlight=False, emoji=False)
console, results = _plain_console(stderr=True), _plain_console()


def say(message: str, style: str | None = None, on: Console = console) -> None:
    """One line, whatever a user's name in it holds."""
    on.print(printable(message), style=style, soft_wrap=True)
