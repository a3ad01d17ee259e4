from contextlib import closing

from mlflow import MlflowException

from deploy.plan import Plan
from deploy.settings import RunSettings
from deploy.tracking.parents import open_parent
from deploy.tracking.tracker import Tracker
from selector.job import Job
from selector.ledger import Ledger
from selector.run_store import RunStore
from tests.commands import children, history, store_in
from tests.records import epoch
from tests.servers import wait_until
from trainers.data.dataset import prepare_dataset
from trainers.data.material import Material
from trainers.store import open_store


def test_what_an_outage_kept_out_is_written_later_and_once(tmp_path, photos, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    settings, client = RunSettings(image_size=32, depths=(1,)), store_in(tmp_path)
    dataset = prepare_dataset(str(photos), settings)
    plan = Plan.make(Material(dataset, settings), settings, audit=False)
    ledger = Ledger(Job(settings, plan.candidates, "", RunStore(open_store("state"))), plan.rule)
    tracker, log_batch = Tracker(open_parent(client, "0", "parent"), plan, dataset, ledger), client.log_batch

    def answer_lost(*arguments, **options):
        log_batch(*arguments, **options)
        raise MlflowException("The answer never came.")

    tracker.catch_up()
    ledger.listeners.append(tracker)
    with closing(tracker), monkeypatch.context() as outage:
        outage.setattr(client, "log_batch", answer_lost)
        ledger.take(plan.candidates[0].after(epoch(1, 0.5)).after(epoch(2, 0.75)))
        wait_until(lambda: "it will catch up" in capsys.readouterr().err, "the notice")
    tracker.catch_up()
    (child,) = children(client, tracker.parent.id).values()
    assert history(client, child, "validation_accuracy") == [(1, 0.5), (2, 0.75)]
