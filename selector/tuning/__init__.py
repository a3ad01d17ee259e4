"""All training on Ray: trials, the scheduler, the recipe search and Ray Train."""

import os

from selector.ray_address import cluster_address

# Ray reads these when it is imported. The first keeps a cluster that we start ourselves on loopback.
if not cluster_address():
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Progress is told, and results are logged, by the driver alone.
os.environ["RAY_AIR_NEW_OUTPUT"] = "0"
os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = "1"
# Tune would swallow Ctrl-C and return as if the run had ended.
os.environ["TUNE_DISABLE_SIGINT_HANDLER"] = "1"
