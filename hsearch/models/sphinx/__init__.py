"""Models in the formats of CMU Sphinx."""
