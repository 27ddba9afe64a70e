"""Features in, log scores out."""
