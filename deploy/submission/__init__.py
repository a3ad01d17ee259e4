"""Running a command on a cluster, through Ray's Jobs API."""
