"""Synthetic CTC outputs over a vocabulary of word pieces."""

import time
from collections import Counter

import numpy as np

import hsearch
from benchmarks import markdown
from hsearch.evaluation import count_errors

SIZES = 1024, 5000
LONGEST_PIECE = 8
RIVAL_SHARE = 0.3


def report(words_by_rank: list[str], sentences: list[str]) -> str:
    rows = []
    for size in SIZES:
        tokens, chance = _vocabulary(words_by_rank, size), np.random.default_rng(0)
        decoder = hsearch.Decoder("en-us", hsearch.CtcModel(tokens))
        column_of = {token: column for column, token in enumerate(tokens)}
        texts, seconds, frame_count = {}, 0.0, 0
        for sentence in sentences:
            logits = _logits(_segmented(sentence, column_of), size, chance)
            start = time.process_time()
            result = decoder.decode_scores(logits)
            result.segments("word")
            seconds += time.process_time() - start
            texts[sentence], frame_count = result.text, frame_count + len(logits)
        errors = count_errors({sentence: sentence for sentence in texts}, texts).wer
        rows.append([f"{size:,}", f"{errors:.1%}", f"{1e6 * seconds / frame_count:.1f}"])
    return markdown.table(["Pieces", "WER", "CPU µs a frame"], rows)


def _vocabulary(words_by_rank: list[str], size: int) -> list[str]:
    """The blank, the letters, and the strings within words that are most frequent under Zipf's law."""
    frequencies: Counter[str] = Counter()
    for rank, word in enumerate(f"▁{word}" for word in words_by_rank[:10_000]):
        for start in range(len(word)):
            for end in range(start + 2, min(start + LONGEST_PIECE, len(word)) + 1):
                frequencies[word[start:end]] += 1 / (rank + 10)
    letters = ["<blk>", *"▁'abcdefghijklmnopqrstuvwxyz"]
    return letters + [piece for piece, _ in frequencies.most_common(size - len(letters))]


def _segmented(sentence: str, column_of: dict[str, int]) -> list[int]:
    text, columns = "▁" + sentence.replace(" ", "▁"), []
    while text:
        piece = next(text[:end] for end in range(LONGEST_PIECE, 0, -1) if text[:end] in column_of)
        columns.append(column_of[piece])
        text = text[len(piece) :]
    return columns


def _logits(columns: list[int], size: int, chance: np.random.Generator) -> np.ndarray:
    """Each piece peaks for a frame, some with a close rival, and three frames of blank follow."""
    logits = chance.standard_normal((4 * len(columns), size), np.float32)
    logits[:, 0] = 15
    peaks = logits[::4]
    peaks[:, 0] = 10
    rivalled = np.flatnonzero(chance.random(len(columns)) < RIVAL_SHARE)
    peaks[rivalled, chance.integers(1, size, len(rivalled))] = chance.uniform(11, 15.5, len(rivalled))
    peaks[range(len(columns)), columns] = 15
    return logits
