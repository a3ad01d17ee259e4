"""Everything that is written to MLflow. Only the driver writes, and always with explicit run ids."""
