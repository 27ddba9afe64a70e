"""Lattices: their paths and posteriors, their files, and their rescoring."""
