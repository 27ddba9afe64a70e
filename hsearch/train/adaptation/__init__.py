"""Fitting a finished model to a speaker: once and for all, or while decoding."""
