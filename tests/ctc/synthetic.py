"""CTC matrices with a known best path, and CTC's own definition by brute force."""

from itertools import groupby, product

import numpy as np

import hsearch

LETTERS = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz'"]


def peaky(frames, tokens=LETTERS, margin=12.0):
    """`frames` names each frame's best token, `_` being the blank; `a/b` gives the second nearly as much."""
    frames = frames.split() if isinstance(frames, str) else frames
    logits = np.zeros((len(frames), len(tokens)), np.float32)
    for row, names in zip(logits, frames, strict=True):
        for rank, name in enumerate(names.split("/")):
            row[tokens.index("<pad>" if name == "_" else name)] = margin - rank
    return logits


def spoken(text):
    """A blank after each letter, and borders between the words."""
    return " ".join(f"{letter} _" for letter in text.replace(" ", "|"))


def decoder(grammar, tokens=LETTERS, **options):
    is_text = isinstance(grammar, str) and "=" in grammar
    return hsearch.Decoder(
        hsearch.Grammar.parse(grammar) if is_text else grammar, hsearch.CtcModel(tokens), **options
    )


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def best_alignments(logits, tokens, read):
    """By text, the best score of any string of tokens that `read` turns into it after collapsing."""
    scores, best = log_softmax(logits.astype(float)), {}
    for path in product(range(len(tokens)), repeat=len(logits)):
        text = read([tokens[column] for column, _ in groupby(path) if tokens[column] != "<pad>"])
        best[text] = max(best.get(text, -np.inf), scores[range(len(path)), path].sum())
    return best
