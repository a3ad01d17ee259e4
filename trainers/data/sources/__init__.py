"""The ways in which photos arrive. Each ends in a Listing."""
