"""`python -m deploy` is `cutcurve`, for where the code is present but not installed, as in a Ray job."""

from deploy.cli.main import main

main()
