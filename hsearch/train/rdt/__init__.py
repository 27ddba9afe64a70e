"""The region-dependent transform of the features, trained under MPE."""
