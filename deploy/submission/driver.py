"""What a submitted job runs on the head node: `cutcurve`, with the submitter's variables."""

import io
import os
from contextlib import redirect_stdout
from pathlib import Path

from deploy.cli.main import main
from deploy.submission.envelope import unseal

# A job has one log for both streams. Standard output is what lies between these lines.
RESULT_BEGINS, RESULT_ENDS = "---- result ----", "---- end of result ----"


def drive() -> None:
    os.environ.update(unseal(Path.cwd()))
    result = io.StringIO()
    try:
        with redirect_stdout(result):
            main()
    finally:
        if result.getvalue():
            print(f"\n{RESULT_BEGINS}\n{result.getvalue()}{RESULT_ENDS}")


if __name__ == "__main__":
    drive()
