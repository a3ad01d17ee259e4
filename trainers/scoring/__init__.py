"""From answers to scores: by class, by rank, by observation, and in PlantCLEF's run files."""
