import json

import pytest
from click.testing import CliRunner

from deploy.cli.main import cutcurve
from tests.models import model_folder, tiny_classifier
from tests.trainers.data.photos import own_cache  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A command in this process, in an empty folder. With --json, its value."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        result = CliRunner().invoke(cutcurve, [str(each) for each in arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        invoke.stderr = result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return invoke


@pytest.fixture(scope="session")
def plain():
    return tiny_classifier()


@pytest.fixture(scope="session")
def model(tmp_path_factory, plain):
    return model_folder(tmp_path_factory.mktemp("model") / "plain", plain)
