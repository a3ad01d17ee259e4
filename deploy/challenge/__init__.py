"""The comparison of ways to use a trusted and a noisy set."""
