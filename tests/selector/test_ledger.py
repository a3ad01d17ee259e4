import pytest

from selector.decision import Rule
from selector.job import Job
from selector.ledger import Ledger
from selector.run_store import RunStore
from selector.settings import SelectSettings
from tests.records import epoch, planned, probed
from trainers.errors import RunFailed
from trainers.store import open_store


def test_lost_nodes_are_not_held_against_a_candidate(tmp_path):
    ledger = Ledger(Job(SelectSettings(), (planned(5),), "", RunStore(open_store(str(tmp_path)))), Rule())
    for nodes_lost in (1, 2, 3, 4, 4, 4):
        ledger.worker_died(planned(5), "Gone.", nodes_lost)
    assert ledger.at_depth(5).failure is None
    ledger.worker_died(planned(5), "Gone.", 4)
    assert "died 7 times" in ledger.at_depth(5).failure


def test_deaths_never_throw_training_away(tmp_path):
    store = RunStore(open_store(str(tmp_path)))
    record = store.commit(probed(5, 20).after(epoch(2, 0.9)))
    ledger = Ledger(Job(SelectSettings(), (planned(5),), "", store), Rule())
    for _ in range(2):
        ledger.worker_died(record, "Gone.", 0)
    with pytest.raises(RunFailed, match="died 3 times"):
        ledger.worker_died(record, "Gone.", 0)
    assert store.latest(record) == record
