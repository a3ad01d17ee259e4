import pytest

from deploy.progress import Narrator
from deploy.time_left import TimeLeft
from selector.decision import Rule
from selector.job import Job
from selector.ledger import Ledger
from selector.run_store import RunStore
from selector.settings import SelectSettings
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from selector.workbench import Progress
from tests.records import planned
from trainers.store import open_store


@pytest.mark.parametrize(
    ("epoch_seconds", "words", "advice"), [(3600, "about 6 days", True), (1, "about 3 minutes", False)]
)
def test_the_first_report_brings_an_estimate_and_for_a_long_run_advice(
    tmp_path, capsys, epoch_seconds, words, advice
):
    settings = SelectSettings(depths=(3, 5, 7))
    ledger = Ledger(
        Job(settings, tuple(map(planned, settings.depths)), "", RunStore(open_store(str(tmp_path)))), Rule()
    )
    narrator = Narrator(ledger, TimeLeft(ledger, Capacity((Slot(2),), settings)))
    # Depth 7 will take longest: 100 epochs, each 7/5 as long as this one.
    narrator(Progress(name="depth-05", epochs_done=0.01, epochs_per_second=1 / epoch_seconds))
    said = capsys.readouterr().err
    assert words in said
    assert ("--image-size" in said) == advice
