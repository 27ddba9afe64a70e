"""JSGF, SRGS and Sphinx FSG, to the statements that a `.hsg` file would have."""
