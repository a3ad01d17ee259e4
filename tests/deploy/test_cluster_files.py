"""The files that describe clusters, checked as far as they can be without a cloud."""

import re
import shlex
import tomllib
import zipfile

import botocore.session
import pytest
import yaml
from botocore.exceptions import ParamValidationError
from botocore.validate import validate_parameters
from ray._private.runtime_env.packaging import create_package
from ray.autoscaler._private.aws.config import _create_default_inbound_rules
from ray.autoscaler._private.util import prepare_config, validate_config

from deploy.cli.select import select
from tests.commands import PROJECT

PINS = dict(line.split("==") for line in (PROJECT / "constraints.txt").read_text().split())


def read(name):
    return yaml.safe_load((PROJECT / name).read_text())


def service(name):
    return botocore.session.get_session().get_service_model(name)


@pytest.fixture(scope="module")
def cluster():
    """With Ray's defaults filled in, as `ray up` would use it."""
    return prepare_config(read("ray_cluster.yaml"))


@pytest.fixture(scope="module")
def roles():
    return read("deploy/aws/roles.yaml")["Resources"]


def test_the_cluster_file_fits_rays_schema(cluster):
    validate_config(cluster)
    # The schema lets any key through under `provider`.
    assert set(cluster["provider"]) == {"type", "region", "availability_zone", "cache_stopped_nodes"}
    assert all((PROJECT / source).exists() for source in cluster["file_mounts"].values())


@pytest.mark.parametrize("group", ["head", "gpu"])
def test_node_settings_fit_botocores_model_of_ec2(cluster, group):
    request = service("ec2").operation_model("RunInstances").input_shape
    node = cluster["available_node_types"][group]["node_config"] | {"MinCount": 1, "MaxCount": 1}
    validate_parameters(node, request)
    assert set(words_outside_their_enum(node, request)) == set()
    with pytest.raises(ParamValidationError):
        validate_parameters(node | {"InstanceTyp": "g5.xlarge"}, request)
    assert set(words_outside_their_enum({"InstanceType": "g5.xlarg"}, request)) == {"g5.xlarg"}


def words_outside_their_enum(value, shape):
    """botocore checks names and types, but not these."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from words_outside_their_enum(member, shape.members[name])
    elif isinstance(value, list):
        for member in value:
            yield from words_outside_their_enum(member, shape.member)
    elif getattr(shape, "enum", None) and value not in shape.enum:
        yield value


def test_gpu_workers_are_spot_capped_and_shut_down_when_idle(cluster):
    head, gpu = (cluster["available_node_types"][group] for group in ("head", "gpu"))
    assert head["resources"] == {"CPU": 0}
    assert "InstanceMarketOptions" not in head["node_config"]
    assert gpu["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert gpu["min_workers"] == 0 < gpu["max_workers"] <= cluster["max_workers"]
    assert cluster["idle_timeout_minutes"] <= 10
    assert cluster["provider"]["cache_stopped_nodes"] is False


def test_nodes_install_only_what_the_constraints_pin(cluster):
    for commands in (cluster["head_setup_commands"], cluster["worker_setup_commands"]):
        [install] = [command for command in commands if "pip install" in command]
        words = shlex.split(install)
        assert cluster["file_mounts"][words[words.index("--constraint") + 1]] == "constraints.txt"


def test_only_ssh_is_open_and_the_token_is_on(cluster):
    extra = cluster["provider"].get("security_group", {}).get("IpPermissions")
    rules = _create_default_inbound_rules(["own-group"], extra)
    assert [(rule["FromPort"], rule["ToPort"]) for rule in rules if "IpRanges" in rule] == [(22, 22)]
    assert re.findall(r"--dashboard-host=(\S+)", " ".join(cluster["head_start_ray_commands"])) == [
        "127.0.0.1"
    ]
    assert cluster["auth_mode"] == "token"


def test_each_node_has_our_role_and_only_the_head_may_start_machines(cluster, roles):
    profiles = [each["Properties"] for each in roles.values() if each["Type"] == "AWS::IAM::InstanceProfile"]
    role_of = {each["InstanceProfileName"]: roles[each["Roles"][0]["Ref"]] for each in profiles}

    def policies(group):
        profile = cluster["available_node_types"][group]["node_config"]["IamInstanceProfile"]["Name"]
        return [policy["Ref"] for policy in role_of[profile]["Properties"]["ManagedPolicyArns"]]

    assert policies("head") == ["Storage", "Autoscaling"]
    assert policies("gpu") == ["Storage"]


def test_rights_are_named_one_by_one_and_tied_to_this_cluster(cluster, roles):
    without_an_operation = {"s3:ListBucket", "iam:PassRole"}
    for policy in ("Storage", "Autoscaling"):
        for statement in roles[policy]["Properties"]["PolicyDocument"]["Statement"]:
            for action in set(statement["Action"]) - without_an_operation:
                name, operation = action.split(":")
                assert operation in service(name).operation_names
                assert statement["Resource"] != "*" or operation.startswith("Describe")
            if "ec2:TerminateInstances" in statement["Action"]:
                tags = statement["Condition"]["StringEquals"]
                assert tags == {"aws:ResourceTag/ray-cluster-name": cluster["cluster_name"]}


def test_the_rayjob_is_pinned_private_and_cleans_up():
    job = read("deploy/kuberay/rayjob.yaml")["spec"]
    ray = job["rayClusterSpec"]
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    groups = [ray["headGroupSpec"], *ray["workerGroupSpecs"]]
    assert {group["template"]["spec"]["containers"][0]["image"] for group in groups} == {
        f"cutcurve:{version}"
    }
    assert ray["rayVersion"] == PINS["ray"]
    assert f"FROM rayproject/ray:{PINS['ray']}-" in (PROJECT / "deploy/kuberay/Dockerfile").read_text()
    assert ray["authOptions"] == {"mode": "token"}
    assert job["shutdownAfterJobFinishes"]
    program, command, *arguments = shlex.split(job["entrypoint"])
    assert (program, command) == ("cutcurve", "select")
    assert select.make_context(command, arguments).params["storage"].startswith("s3://")


def test_plain_ray_job_submit_uploads_only_code(tmp_path):
    checkout = tmp_path / "checkout"
    code = {"deploy/cli/main.py", "selector/curve.py", "trainers/data/cache.py"}
    for name in (
        *code,
        "mlflow.db",
        ".env",
        ".venv/bin/python",
        "cutcurve-runs/run.json",
        "photos/dock/1.jpg",
    ):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(name)
    (checkout / ".rayignore").write_text((PROJECT / ".rayignore").read_text())
    create_package(str(checkout), tmp_path / "upload.zip", include_gitignore=True)
    assert {name for name in zipfile.ZipFile(tmp_path / "upload.zip").namelist() if name[-1] != "/"} == code
