"""A benchmark's results, shown and kept."""

import json
from pathlib import Path

RECORDS = Path(__file__).parent / "records"


def keep_record(name, results, rehearsal=False):
    print(text := json.dumps(results, indent=1))
    if not rehearsal:
        (RECORDS / f"{name}.json").write_text(text + "\n")
