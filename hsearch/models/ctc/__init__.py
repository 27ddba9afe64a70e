"""CTC networks as models: their tokens, how words are spelled in them, and the levels."""
