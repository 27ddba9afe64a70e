"""Compiled files: a grammar with its model, in one piece that C programs load too."""
