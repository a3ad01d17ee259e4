"""The five runs on real Ray and MLflow. Two of the three trainings are HGO-CNN's."""

import pytest

from benchmarks.drawn_organs import make_flora, write_set
from tests.commands import children, cutcurve, cutcurve_json, history, store_in

SMALL = ["--width=0.125", "--image-size=32", "--depth=1", "--stage-epochs=1,1,1", "--probe-images=2"]


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    folder, flora = tmp_path_factory.mktemp("challenge"), make_flora(3, 0)
    sets = (
        write_set(folder / "trusted", flora, 10, 0),
        write_set(folder / "web", flora, 5, 0, wrong_labels=0.2),
    )
    return folder, sets, cutcurve_json("challenge", *sets, *SMALL, cwd=folder)


def test_five_runs_of_three_models_are_scored_on_the_trusted_test_split(held, tmp_path):
    folder, (trusted, _), standings = held
    first, second, average, by_max, fifth = (run["model_uris"] for run in standings["runs"])
    assert average == by_max == first + second
    assert len({*first, *second, *fifth}) == 3
    assert {run["by_observation"]["overall"]["count"] for run in standings["runs"]} == {3}

    run_file = store_in(folder).download_artifacts(standings["run_id"], "run-4.txt", str(tmp_path))
    scored = cutcurve_json("score", run_file, trusted / "labels.csv", cwd=folder)
    assert scored["mrr"] == pytest.approx(standings["runs"][3]["by_observation"]["overall"]["mrr"] * 3 / 30)


def test_each_stage_shows_in_mlflow(held):
    client = store_in(held[0])
    (parent,) = client.search_runs(["1"], "params.train_on = 'trusted'")
    child = children(client, parent.info.run_id)["depth-01"]
    for stage, epoch in (("probe", 1), ("organ", 2), ("generic", 3), ("species", 4)):
        assert [step for step, _ in history(client, child, f"{stage}/validation_accuracy")] == [epoch]
    assert [step for step, _ in history(client, child, "validation_accuracy")] == [1, 3, 4]


def test_given_again_it_trains_nothing(held):
    folder, sets, standings = held
    again = cutcurve("challenge", *sets, *SMALL, cwd=folder)
    assert again.stderr.count("Taken from run") == 3
    assert f"{standings['runs'][4]['by_image']['overall']['mrr']:.3f}" in again.stdout
