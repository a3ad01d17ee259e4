"""The examples in the docs, for tests to run."""

import re

from tests.commands import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```\w*\n(.*?)^```", (PROJECT / "docs" / page).read_text())


def commands(page):
    return [line for block in blocks(page) for line in block.splitlines() if line.startswith("cutcurve ")]


def example(page, containing):
    return next(block for block in blocks(page) if containing in block)


def run_example(page, containing):
    """The names that it defines."""
    exec(example(page, containing), names := {})
    return names
