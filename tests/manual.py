"""The examples in the docs, for tests to run."""

import re

from tests.commands import PROJECT


def example(page, containing):
    blocks = re.findall(r"(?ms)^```\w+\n(.*?)^```", (PROJECT / "docs" / page).read_text())
    return next(block for block in blocks if containing in block)


def run_example(page, containing):
    """The names that it defines."""
    exec(example(page, containing), names := {})
    return names
