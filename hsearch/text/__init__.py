"""Text as people type it, to the words that they say."""

from hsearch.text.tokens import Reading, readings

__all__ = ["Reading", "readings"]
