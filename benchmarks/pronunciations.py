"""Guessing the pronunciations of words that were held out of the en-us dictionary."""

import random
import time

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks import markdown
from benchmarks.options import Options
from hsearch.grammar.lexicon import Lexicon, lexicon_of, read_lexicon
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.pronunciation.graphones import GraphoneModel, learn

HELD_OUT = 2000


def run(options: Options) -> str:
    lexicon, _, test = split_dictionary()
    start = time.process_time()
    model = GraphoneModel(learn(lexicon))
    learned = time.process_time()
    phone_errors, word_errors = error_rates(model, test)
    header = ["Words", "Phone errors", "Words with an error", "Learning, CPU", "Guessing, CPU"]
    seconds = [f"{learned - start:.1f} s", f"{time.process_time() - learned:.2f} s"]
    return markdown.table(header, [[f"{len(test):,}", f"{phone_errors:.2%}", f"{word_errors:.1%}", *seconds]])


def split_dictionary() -> tuple[Lexicon, dict, dict]:
    """What to learn from, words to tune on, and words to report on. A word goes with all its variants."""
    lexicon = read_lexicon(en_us_folder() / "cmudict-en-us.dict")
    entries = {word: lexicon.pronunciations(index) for index, word in enumerate(lexicon.words)}
    drawn = random.Random(0).sample(
        [word for word in entries if word.replace("'", "").isalpha()], 3 * HELD_OUT
    )
    test, tuning = ({word: entries.pop(word) for word in own} for own in (drawn[:HELD_OUT], drawn[HELD_OUT:]))
    return lexicon_of(entries), tuning, test


def error_rates(model: GraphoneModel, truth: dict) -> tuple[float, float]:
    """Of the first guess, against the nearest of the word's pronunciations."""
    guesses = model.pronounce(truth)
    errors, lengths = np.transpose(
        [
            min((Levenshtein.distance(guesses.get(word, [()])[0], right), len(right)) for right in variants)
            for word, variants in truth.items()
        ]
    )
    return errors.sum() / lengths.sum(), np.mean(errors > 0)
