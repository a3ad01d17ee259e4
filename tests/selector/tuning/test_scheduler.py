"""On real Ray, with two slots for up to six trials."""

import pytest

from selector.decision import Rule
from selector.ledger import Ledger
from selector.outcome import status
from selector.run_store import RunStore
from selector.settings import SelectSettings
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from selector.tuning.cluster import ray_session
from selector.tuning.rounds import run_rounds
from tests.commands import PROJECT
from tests.records import planned, probed
from tests.scripted import ScriptedJob
from trainers.errors import RunFailed
from trainers.store import open_store


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(PROJECT))
        with ray_session():
            yield


@pytest.fixture
def run(tmp_path):
    def run(depths, stored=(), workers=1, **script):
        settings, store = SelectSettings(depths=depths, workers=workers), RunStore(open_store(str(tmp_path)))
        for record in stored:
            store.commit(record)
        job = ScriptedJob(settings, tuple(map(planned, depths)), "", store, **script)
        ledger = Ledger(job, Rule())
        run_rounds(ledger, Capacity((Slot(2),), settings))
        return job, {each.depth: status(each) for each in ledger.candidates}, ledger

    return run


def test_the_elbow_decides_where_accuracy_disagrees_and_the_safety_net_resumes_a_loser(run):
    job, statuses, ledger = run((3, 5, 7, 10, 13, 16), accuracies={5: 0.7, 7: 0.8, 10: 0.8})
    diary = job.diary()
    assert sorted(diary[:6]) == [(depth, "probe") for depth in statuses]
    assert max(ledger.candidates, key=lambda each: each.epochs[0].validation.accuracy).depth == 16
    assert (sorted(diary[6:8]), diary[8:]) == ([(5, "train"), (7, "train")], [(10, "train")])
    assert [depth for depth in statuses if statuses[depth] == "stopped"] == [3, 13, 16]
    assert (job.store.files / "threads").names() == ["10 2", "5 1", "7 1"]
    workers = [name.split() for name in (job.store.files / "workers").names()]
    assert any(["train", process] in workers for stage, process in workers if stage == "probe")


def test_crashes_neither_block_the_barrier_nor_pass_unnoticed(run):
    mishaps = {
        (3, "probe"): "die",
        (7, "probe"): "raise",
        (16, "probe"): "die after",
        (5, "train"): "die once",
    }
    job, statuses, ledger = run((3, 5, 7, 10, 16), mishaps=mishaps)
    assert statuses == {3: "failed", 5: "trained", 7: "failed", 10: "trained", 16: "stopped"}
    assert "died 3 times" in ledger.at_depth(3).failure
    assert ledger.at_depth(7).failure == "FloatingPointError: the loss is not finite"
    assert (16, "train") not in job.diary()


def test_resuming_at_the_barrier_trains_the_winners_only(run):
    job, _, _ = run((3, 5, 7, 16), stored=[probed(depth, 27) for depth in (3, 5, 7, 16)])
    assert sorted(job.diary()) == [(5, "train"), (7, "train")]


def test_a_worker_that_dies_while_it_is_kept_idle_fails_no_candidate(run, capsys):
    mishaps = {(7, "probe"): "die when idle", (5, "probe"): "outlast the idle"}
    _, statuses, _ = run((3, 5, 7), stored=[probed(3, 27)], mishaps=mishaps)
    assert statuses == {3: "stopped", 5: "trained", 7: "trained"}
    assert "depth-07 lost its worker" in capsys.readouterr().err


def test_a_full_disk_stops_the_run_and_blames_no_candidate(run, tmp_path):
    with pytest.raises(RunFailed, match="No space left"):
        run((5,), mishaps={(5, "probe"): "disk full"})
    assert RunStore(open_store(str(tmp_path))).latest(planned(5)).failure is None


def test_a_winner_that_fails_on_one_of_two_workers_holds_up_neither(run):
    _, statuses, ledger = run((5,), stored=[probed(5, 18)], workers=2, mishaps={(5, "train"): "raise alone"})
    assert statuses == {5: "failed"}
    assert "not finite" in ledger.at_depth(5).failure
