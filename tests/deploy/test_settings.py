"""Each setting is defined once. The command line, `MLproject` and the docs must follow it."""

import inspect
import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from deploy.cli import options
from deploy.cli.main import cutcurve
from deploy.cli.options import as_text, option_name, own_fields_first
from deploy.settings import RunSettings
from tests.commands import PROJECT
from tests.manual import run_example

PAGES = [PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md")]


def options_table():
    def row(name, field):
        default = (
            "" if field.default in (None, ()) or field.annotation is bool else f"`{as_text(field.default)}`"
        )
        return f"| `{option_name(name)}` | {default} | {field.description} |"

    return "\n".join(row(name, field) for name, field in own_fields_first(RunSettings).items())


def test_the_reference_lists_every_setting_as_it_is_defined():
    assert options_table() in (PROJECT / "docs" / "reference.md").read_text(), (
        f"It should read:\n{options_table()}"
    )


def test_mlproject_has_the_same_defaults_and_passes_each_on():
    entry = yaml.safe_load((PROJECT / "MLproject").read_text())["entry_points"]["main"]
    for name, declared in entry["parameters"].items():
        assert f"{option_name(name)}={{{name}}}" in entry["command"]
        if name != "dataset":
            assert declared["default"] == as_text(RunSettings.model_fields[name].default)


def options_of(command):
    own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_name_only_commands_options_and_pages_that_exist(page):
    text = page.read_text()
    for command, rest in re.findall(
        r"(?m)(?:^|`)cutcurve ([a-z-]+)([^`\n]*)(?:`|$)", "\n".join(re.findall(r"(?s)```.*?```|`.*?`", text))
    ):
        if command != "--help":
            assert set(re.findall(r"--[a-z0-9-]+", rest)) <= options_of(cutcurve.commands[command]) | {
                "--help"
            }
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists()


EXAMPLES = [
    line
    for page in PAGES
    for block in re.findall(r"(?ms)^```\w*\n(.*?)^```", page.read_text())
    for line in block.replace("\\\n", " ").splitlines()
    if line.startswith("cutcurve ")
]


@pytest.mark.parametrize("line", EXAMPLES)
def test_each_command_in_the_docs_is_accepted_as_written(line, monkeypatch):
    """As far as its options and settings go. What the commands then do has its own tests."""

    class Accepted(Exception):
        pass

    def accept(*_, **__):
        raise Accepted

    def check_then_accept(kind, values, checked=options._checked):
        accept(checked(kind, values))

    def stop_before_working(command):
        for each in getattr(command, "commands", {}).values():
            stop_before_working(each)
        if (
            not hasattr(command, "commands")
            and "settings" not in inspect.signature(command.callback).parameters
        ):
            monkeypatch.setattr(command, "callback", accept)

    monkeypatch.setattr(options, "_checked", check_then_accept)
    monkeypatch.setattr(click.Path, "convert", lambda _, value, *__: Path(value))
    stop_before_working(cutcurve)
    with pytest.raises(Accepted):
        cutcurve.main(shlex.split(line, comments=True)[1:], standalone_mode=False)


def test_the_methods_example_runs():
    names = run_example("method.md", "guided_maps")
    assert names["curve"].shape == (2, len(names["maps"].layers) - 1)


def test_depths_may_be_ranges_in_any_order():
    assert RunSettings(depths="16, 2-4,3").depths == (2, 3, 4, 16)
