"""How the words of a grammar meet those of a vocabulary."""

import unicodedata


def fold(word: str) -> str:
    """The key that spellings share if they differ only in case, apostrophe or Unicode composition."""
    if word.isascii():
        return word.lower()
    # Case folding can undo a composition, so it goes between the two normal forms.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).casefold()).replace("’", "'")


def fold_all(words: list[str]) -> list[str]:
    """In one go. If none of them changes, this is the same list."""
    text = "\0".join(words)
    if (folded := fold(text)) == text:
        return words
    keys = folded.split("\0")
    return keys if len(keys) == len(words) else list(map(fold, words))
