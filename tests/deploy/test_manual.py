"""The manual's commands, run as they are written, on small synthetic photos."""

import inspect
import json
import re
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path

import boto3
import click
import mlflow
import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from benchmarks.drawn_organs import make_flora, write_set
from deploy import conduct
from deploy.cli import options
from deploy.cli.main import cutcurve
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from tests.manual import PAGES, commands, run_example
from tests.models import new_store, store_model, tiny_classifier
from trainers.models.families import build_network
from trainers.store import open_store

RUN_ELSEWHERE = "cutcurve (submit|team-server|ui|export)"
"""By the tests of the cluster, of the browser and of using a model."""
SMALL = "--image-size=32 --probe-images=2"
SHRINKING = {
    "hgo|challenge": f"{SMALL} --depths=1 --width=0.125 --stage-epochs=1,1,1",
    "curve-epochs": f"{SMALL} --epochs=20 --model=shallow --width=0.125",
    "cutcurve (select|train)": f"{SMALL} --depths=1 --epochs=2 --model=resnet18",
    "diagnose": "--class-images=1",
    "": "",
}
"""The first that matches adds its options to a command."""
RECORD = "<Image><ObservationId>{observation}</ObservationId></Image>"


def train_in_this_process(ledger, _):
    """Ray would add ten seconds to each example, and has tests of its own."""
    while waiting := ledger.decision.waiting_for:
        for report in ledger.job.work(ledger.at_depth(waiting[0]), Slot(torch.get_num_threads())):
            ledger.take(report)


def give(line, *more):
    words = [*shlex.split(line, comments=True)[1:], *more]
    result = CliRunner().invoke(cutcurve, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def lay_out_files(folder):
    flora = make_flora(3, 0)
    photos = write_set(folder / "photos", flora, 6, 0)
    write_set(folder / "web", flora, 3, 0, wrong_labels=0.2)
    for name in ("trusted", "plants"):
        shutil.copytree(photos, folder / name)
    for name in ("images", "field", "new-photos", "test"):
        shutil.copytree(photos / "images", folder / name)
    for name in ("more", "trial-3"):
        shutil.make_archive(folder / name, "zip", photos)
    shutil.copy(photos / "images" / "00000.jpg", folder / "leaf.jpg")
    table = pd.read_csv(photos / "labels.csv")
    for name in ("labels.xlsx", "truth.xlsx"):
        table.to_excel(folder / name, index=False)
    for row in table.to_dict("records"):
        (folder / row["file"].replace("images", "test")).with_suffix(".xml").write_text(RECORD.format(**row))
    save_file(build_network("resnet18", 8, 1000).state_dict(), folder / "weights.safetensors")
    return dict(zip(flora, [(200, 60, 60), (60, 200, 60), (60, 60, 200)], strict=True))


@pytest.fixture(scope="module")
def desk(tmp_path_factory, s3_endpoint):
    """A folder, a store and a bucket that hold what the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    classes = lay_out_files(folder)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
        monkeypatch.setenv("CUTCURVE_CACHE", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.setattr(conduct, "ray_session", nullcontext)
        monkeypatch.setattr(conduct, "run_rounds", train_in_this_process)
        monkeypatch.setattr(Capacity, "measure", lambda settings: Capacity((Slot(1),), settings))
        boto3.Session().client("s3").create_bucket(Bucket="lab")
        open_store("s3://lab").upload("trial-3.zip", folder / "trial-3.zip")
        open_store("s3://lab/june").upload("leaf.jpg", folder / "leaf.jpg")
        client = new_store(folder, monkeypatch)
        small = SHRINKING["cutcurve (select|train)"].split()
        runs = {"RUN_ID": json.loads(give("cutcurve train photos/ --json", *small).stdout)["run_id"]}
        for name, family in (("OTHER_RUN_ID", "resnet18"), ("HGO_RUN", "hgo"), ("VGG_RUN", "vgg16_top")):
            runs[name] = store_model(client, tiny_classifier(family, classes))[0]
        yield runs
        mlflow.set_tracking_uri(None)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_their_order(page, desk, request):
    for line in commands(page):
        if re.search(RUN_ELSEWHERE, line):
            continue
        if "--pretrained" in line:
            request.getfixturevalue("hub_weights")
        shrinking = next(added for pattern, added in SHRINKING.items() if re.search(pattern, line))
        assert give(re.sub(r"\w+", lambda word: desk.get(word[0], word[0]), line), *shrinking.split()).output


@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page)])
def test_each_command_in_the_docs_is_accepted_as_written(line, monkeypatch):
    """As far as its options and settings go: with nothing added, and also where it is not run here."""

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


def options_of(command):
    own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_commands_options_and_pages_that_exist(page):
    text = page.read_text()
    code = "\n".join(re.findall(r"(?s)```.*?```|`.*?`", text))
    for command, rest in re.findall(r"(?m)(?:^|`)cutcurve ([a-z][a-z-]+)([^`\n]*)(?:`|$)", code):
        assert set(re.findall(r"--[a-z0-9-]+", rest)) <= options_of(cutcurve.commands[command])
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert heading in {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_the_methods_example_runs():
    names = run_example("method.md", "guided_maps")
    assert names["curve"].shape == (2, len(names["maps"].layers) - 1)
