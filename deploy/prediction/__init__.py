"""Stored models at work: on new photos, on labelled ones, and on a cluster."""
