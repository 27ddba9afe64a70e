"""Small models, and back-off written out plainly to check the tables against."""

import math
import random

LN_10 = math.log(10)
TRIGRAM = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=2

\\1-grams:
-99 <s> -0.5
-1.0 </s>
-0.7 b -0.2
-0.6 a -0.3
-0.9 c -0.05

\\2-grams:
-0.4 a b -0.15
-0.1 <s> a -0.25
-0.8 b </s>
-0.35 b a -0.125

\\3-grams:
-0.02 <s> a b
-0.03 a b c

\\end\\
"""


def arpa_text(ngrams):
    """`ngrams` maps a tuple of words to its log10 probability and back-off weight."""
    orders = range(1, max(map(len, ngrams)) + 1)
    sections = [
        [f"{p} {' '.join(words)} {b}\n" for words, (p, b) in ngrams.items() if len(words) == order]
        for order in orders
    ]
    header = "".join(f"ngram {order}={len(lines)}\n" for order, lines in enumerate(sections, 1))
    body = "".join(f"\\{order}-grams:\n{''.join(lines)}" for order, lines in enumerate(sections, 1))
    return f"\\data\\\n{header}{body}\\end\\\n"


def listed_ngrams(text):
    ngrams, order = {}, 0
    for line in text.rpartition("\\data\\")[2].split("\\end\\")[0].splitlines():
        fields = line.replace("<UNK>", "<unk>").split()
        if line.startswith("\\"):
            order += 1
        elif order and fields:
            back_off = float(fields[-1]) if len(fields) > order + 1 else 0
            ngrams[tuple(fields[1 : order + 1])] = float(fields[0]), back_off
    return ngrams


def plain_score(ngrams, order, sentence):
    def log10(words):
        if words in ngrams:
            return ngrams[words][0]
        return ngrams.get(words[:-1], (0, 0))[1] + log10(words[1:])

    words = ("<s>", *sentence, "</s>")
    return LN_10 * sum(log10(words[max(0, end - order) : end]) for end in range(2, len(words) + 1))


def random_ngrams(seed):
    """Unsorted, of order 1 to 6, and with many prefixes and suffixes missing."""
    rng = random.Random(seed)
    ngrams = [(word,) for word in ("c", "</s>", "a", "<s>", "b")]
    for order in range(2, 2 + seed % 6):
        for _ in range(rng.randint(1, 15)):
            middle = rng.choices("abc", k=order - 2)
            ngrams.append((rng.choice(["<s>", *"abc"]), *middle, rng.choice(["</s>", *"abc"])))
    return {words: (round(rng.uniform(-3, -1), 3), round(rng.uniform(-1, 0.2), 3)) for words in ngrams}


def sentences_from(ngrams, count=60):
    """Listed n-grams joined at random, so that both long matches and back-off occur."""
    rng, pieces = random.Random(0), list(ngrams)
    chosen = (rng.choices(pieces, k=rng.randrange(4)) for _ in range(count))
    return [[word for piece in some for word in piece if word not in ("<s>", "</s>")] for some in chosen]
