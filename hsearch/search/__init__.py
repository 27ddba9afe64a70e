"""Decoders and their results."""
