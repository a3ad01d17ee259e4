"""From what the user asked for here to the same command on a cluster, which cannot see this machine's files."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from deploy.cli.options import as_arguments
from deploy.places import find_places, open_tracking, stage
from deploy.settings import RunSettings
from deploy.submission.jobs import Cluster
from selector.tuning.cluster import S3_VARIABLES
from trainers.data.dataset import prepare_dataset
from trainers.data.material import Material
from trainers.data.sources.dryad import TOKEN_VARIABLE
from trainers.data.sources.named import NAMED_SETS, find_in_data_root
from trainers.models.pretrained import stage_weights
from trainers.paths import typed_path
from trainers.training_settings import is_weights_file

PASSED_ON = (
    *S3_VARIABLES,
    "MLFLOW_TRACKING_URI",
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "MLFLOW_EXPERIMENT_ID",
    "MLFLOW_EXPERIMENT_NAME",
    "MLFLOW_RUN_ID",
    TOKEN_VARIABLE,
)


def submit_selection(command: str, source: str, settings: RunSettings, as_json: bool, address: str) -> int:
    with redirect_stdout(sys.stderr):
        cluster = Cluster(address)
        storage = find_places(settings, for_job=True).storage
        root = settings.data_root or os.environ.get("CUTCURVE_DATA_ROOT") or "."
        there = {"storage": storage.uri, "data_root": root if root.startswith("s3://") else None}
        if needs_this_machine(source, root, settings):
            material = Material(prepare_dataset(source, settings), settings)
            source = stage(material.dataset, storage)
            there |= {name: stage(each, storage) for name, each in material.side_sets.items()}
        if (
            (weights := settings.starting_weights)
            and is_weights_file(weights)
            and not weights.startswith("s3://")
        ):
            there["pretrained"] = stage_weights(Path(weights), storage)
    options = as_arguments(settings.model_copy(update=there)) + ["--json"] * as_json
    return cluster.run([command, *options, "--", source], _variables())


def submit_resumption(run_id: str, as_json: bool, address: str) -> int:
    with redirect_stdout(sys.stderr):
        cluster = Cluster(address)
        open_tracking(for_job=True)
    return cluster.run(["resume", *["--json"] * as_json, "--", run_id], _variables())


def needs_this_machine(source: str, data_root: str, settings: RunSettings) -> bool:
    """What is in S3, or is still to be downloaded, the head node reads for itself."""
    files = (settings.label_table, settings.keep_split, settings.noisy_data, settings.organ_data)
    if any(file and Path(file).exists() for file in files):
        return True
    if named := NAMED_SETS.get(source.lower()):
        here = str(typed_path(data_root))
        return not data_root.startswith("s3://") and find_in_data_root(named, here) is not None
    return not source.startswith("s3://")


def _variables() -> dict[str, str]:
    return {name: os.environ[name] for name in PASSED_ON if name in os.environ}
