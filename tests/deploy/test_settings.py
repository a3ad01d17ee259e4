"""Each setting is defined once. The command line, `MLproject` and the docs must follow it."""

import yaml

from deploy.cli.options import as_text, option_name, own_fields_first
from deploy.settings import RunSettings
from tests.commands import PROJECT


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


def test_depths_may_be_ranges_in_any_order():
    assert RunSettings(depths="16, 2-4,3").depths == (2, 3, 4, 16)
