"""From any source of labelled photos to one manifest and a decoded cache."""
