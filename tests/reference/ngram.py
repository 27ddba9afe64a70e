"""A back-off n-gram, straight from the definition."""

from dataclasses import dataclass, field
from math import prod

BEGINNING, ENDING = "<s>", "</s>"


@dataclass(eq=False)
class NGram:
    """Matches one or more words. A word among the classes stands for that helper or list."""

    name: str
    words: list
    entries: dict  # words -> (log10 p, log10 back-off or None)
    classes: dict = field(default_factory=dict)

    @property
    def order(self):
        return max(map(len, self.entries))

    def remembered(self, history):
        return history[max(0, len(history) - self.order + 1) :]

    def probability(self, history, word):
        if (*history, word) in self.entries:
            return 10 ** self.entries[*history, word][0]
        back_off = self.entries.get(history, (0, None))[1]
        return 10 ** (back_off or 0) * self.probability(history[1:], word)

    def sentence_probability(self, words):
        padded = (BEGINNING, *words, ENDING)
        return prod(self.probability(padded[:at], padded[at]) for at in range(1, len(padded)))

    def arpa_text(self):
        header, body = ["\\data\\"], []
        for order in range(1, self.order + 1):
            lines = [
                f"{p}\t{' '.join(words)}" + ("" if back_off is None else f"\t{back_off}")
                for words, (p, back_off) in self.entries.items()
                if len(words) == order
            ]
            header.append(f"ngram {order}={len(lines)}")
            body += ["", f"\\{order}-grams:", *lines]
        return "\n".join([*header, *body, "", "\\end\\", ""])


def random_ngram(random, name, symbols, classes, order=None, share=0.5):
    """Weights are unrelated, so backing off is often cheaper than the listed word, and must not be taken.

    Of the n-grams whose prefix and suffix are both listed, about `share` are too.
    """
    words = [*symbols, *classes]
    order = order or random.randint(1, 4)
    latest = listed = [(word,) for word in (BEGINNING, *words, ENDING)]
    for _ in range(order - 1):
        endings = {}
        for shorter in latest:
            endings.setdefault(shorter[:-1], []).append(shorter[-1])
        latest = [
            (*prefix, word)
            for prefix in latest
            for word in endings.get(prefix[1:], [])
            if prefix[-1] != ENDING and word != BEGINNING and random.random() < share
        ]
        listed = listed + latest

    def weights(some):
        has_back_off = len(some) < len(listed[-1]) and some[-1] != ENDING and random.random() < 0.7
        return round(random.uniform(-1.5, -0.1), 3), round(
            random.uniform(-0.8, 0), 3
        ) if has_back_off else None

    return NGram(name, words, {some: weights(some) for some in listed}, classes)
