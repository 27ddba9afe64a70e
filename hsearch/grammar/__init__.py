"""Grammar files to one syntax tree, with source positions."""
