import threading
import time

import pytest

from deploy import lease as leases
from deploy.lease import LEASE, Beat, lease
from selector.run_store import RunStore
from trainers.errors import UserError
from trainers.store import open_store

ELSEWHERE = Beat(host="another-node", process=7, started=1)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(leases, "RACE_SECONDS", 0)
    store = RunStore(open_store(str(tmp_path)))
    store.write(LEASE, ELSEWHERE)
    return store


def test_a_silent_driver_on_another_node_is_taken_over(store):
    with lease(store, resuming=True):
        assert store.read(LEASE, Beat).host != ELSEWHERE.host
    assert store.files.names() == []


def test_a_beating_one_is_not(store, monkeypatch):
    monkeypatch.setattr(leases, "SILENT_BEATS", 100)
    threading.Timer(0.15, store.write, (LEASE, ELSEWHERE.changed(count=1))).start()
    with pytest.raises(UserError, match="process 7 on another-node"), lease(store, resuming=True):
        pass


def test_a_driver_that_was_taken_over_stops_and_leaves_the_lease_alone(store):
    def drive():
        with lease(store, resuming=False):
            for _ in range(200):
                store.write(LEASE, ELSEWHERE)
                time.sleep(0.03)

    with pytest.raises(KeyboardInterrupt):
        drive()
    assert store.read(LEASE, Beat) == ELSEWHERE
