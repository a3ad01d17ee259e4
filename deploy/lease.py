"""One driver for each run. A killed driver cannot say that it has gone, so a live one keeps saying it is there."""

import _thread
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from selector.records import Record
from selector.run_store import RunStore
from trainers.errors import UserError
from trainers.terminal import say

LEASE = "driver.json"
BEAT_SECONDS = 5
SILENT_BEATS = 4
RACE_SECONDS = 1


class Beat(Record):
    host: str
    process: int
    started: float
    count: int = 0


@contextmanager
def lease(store: RunStore, resuming: bool) -> Iterator[None]:
    mine = Beat(host=socket.gethostname(), process=os.getpid(), started=psutil.Process().create_time())
    if resuming and (holder := _read(store)) and _is_alive(holder, store):
        raise _taken(holder)
    store.write(LEASE, mine)
    if resuming:
        # Of two drivers that resume at the same moment, the one that wrote last goes on.
        time.sleep(RACE_SECONDS)
        if (holder := _read(store)) and holder != mine:
            raise _taken(holder)
    ended = threading.Event()
    heart = threading.Thread(target=_beat, args=(store, mine, ended), daemon=True)
    heart.start()
    try:
        yield
    finally:
        taken_over = ended.is_set()
        ended.set()
        heart.join(BEAT_SECONDS)
        if not taken_over and not heart.is_alive():
            with suppress(OSError, UserError):
                store.files.delete(LEASE)


def _beat(store: RunStore, beat: Beat, ended: threading.Event) -> None:
    while not ended.wait(BEAT_SECONDS):
        beat = beat.changed(count=beat.count + 1)
        # Training meets the same outage, and reports it.
        with suppress(OSError, UserError):
            if (holder := _read(store)) and holder.changed(count=beat.count) != beat:
                say(f"While this process was cut off, {holder.host} took the run over.", "red")
                ended.set()
                _thread.interrupt_main()
                return
            store.write(LEASE, beat)


def _is_alive(holder: Beat, store: RunStore) -> bool:
    if holder.host == socket.gethostname():
        try:
            process = psutil.Process(holder.process)
            return (
                abs(process.create_time() - holder.started) < 2 and process.status() != psutil.STATUS_ZOMBIE
            )
        except psutil.NoSuchProcess:
            return False
    say(f"This run was last driven from {holder.host}. Listening whether it still is.")
    for _ in range(SILENT_BEATS):
        time.sleep(BEAT_SECONDS)
        if (now := _read(store)) != holder:
            return now is not None
    return False


def _read(store: RunStore) -> Beat | None:
    try:
        return store.read(LEASE, Beat)
    except FileNotFoundError:
        return None


def _taken(holder: Beat) -> UserError:
    return UserError(
        f"This run is still going, in process {holder.process} on {holder.host}. Stop that first."
    )
