"""A small neural network that rates each graphone by the letters on both sides and the graphones after it.

An n-gram knows nothing of a context that it has not seen whole. This generalizes, so they err differently.
"""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array, starts_of

_LETTERS_EACH_SIDE, _GRAPHONES_AFTER = 5, 3
_EMBEDDING, _HIDDEN = 12, 192
_BATCH, _MOST_STEPS = 512, 2000
_RATE, _MOMENTUM, _MEMORY = 0.015, 0.9, 0.99  # of Adam
_TINY = 1e-12  # keeps floats from becoming denormal, which is slow


@dataclass
class Judge:
    """Letter n has the graphones from `first_graphone[n]` on. An output is a place among a letter's own."""

    first_graphone: Array
    embeddings: Array
    hidden: Array
    output: Array

    def score(self, paths: Array) -> Array:
        """The log probability of each row of graphones."""
        text = np.pad(paths, ((0, 0), (1, 1)), constant_values=-1).ravel()
        features, targets = _examples(text, self.first_graphone)
        chances = self._layers(features)[-1][np.arange(len(targets)), targets]
        scores: Array = np.log(chances).reshape(paths.shape).sum(axis=1)
        return scores

    def _layers(self, features: Array) -> tuple[Array, Array, Array]:
        inputs = self.embeddings.take(features, axis=0).reshape(len(features), -1)
        activity = np.maximum(inputs @ self.hidden, 0)
        logits = activity @ self.output
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))
        return inputs, activity, odds / odds.sum(axis=1, keepdims=True)

    def gradients(self, features: Array, targets: Array) -> list[Array]:
        inputs, activity, errors = self._layers(features)
        errors[np.arange(len(targets)), targets] -= 1
        blame = (errors @ self.output.T) * (activity > 0)
        cells = features[:, :, None] * np.intp(_EMBEDDING) + np.arange(_EMBEDDING)
        by_cell = np.bincount(cells.ravel(), (blame @ self.hidden.T).ravel(), self.embeddings.size)
        return [by_cell.reshape(-1, _EMBEDDING).astype(np.float32), inputs.T @ blame, activity.T @ errors]


def train_judge(text: Array, first_graphone: Array) -> Judge:
    """`text` has the graphones of the words, with -1 before and after each."""
    random = np.random.default_rng(0)
    features, targets = _examples(text, first_graphone)
    inputs, outputs = features.shape[1] * _EMBEDDING, np.diff(first_graphone).max()
    rows_needed = _first_rows(first_graphone)[-1]
    shapes = [(rows_needed, _EMBEDDING), (inputs, _HIDDEN), (_HIDDEN, outputs)]
    weights = [
        random.normal(0, spread, shape).astype(np.float32)
        for shape, spread in zip(shapes, (0.5, inputs**-0.5, _HIDDEN**-0.5), strict=True)
    ]
    judge = Judge(first_graphone, *weights)
    means, squares = ([np.zeros_like(own) for own in weights] for _ in range(2))
    steps = min(_MOST_STEPS, len(targets) // 128 + 1)
    batches = _draw(text[text >= 0], first_graphone, steps * _BATCH, random).reshape(steps, _BATCH)
    for step, rows in enumerate(batches):
        rate = _RATE * (1 - step / steps) * (1 - _MEMORY ** (step + 1)) ** 0.5
        gradients = judge.gradients(features[rows], targets[rows])
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += _TINY
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY) * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-4)
    return judge


def _draw(graphones: Array, first_graphone: Array, count: int, random: np.random.Generator) -> Array:
    """Places to learn from, more of them at letters whose sound is in doubt."""
    uses, firsts = np.bincount(graphones), first_graphone[:-1]
    doubt = 1.1 - np.maximum.reduceat(uses, firsts) / np.add.reduceat(uses, firsts)
    shares = np.cumsum(np.repeat(doubt, np.diff(first_graphone))[graphones])
    return random.permutation(np.searchsorted(shares, np.linspace(0, shares[-1], count)))


def _first_rows(first_graphone: Array) -> Array:
    """Each place in the context has a row for beyond the word, and one for each letter or graphone."""
    sizes = [len(first_graphone)] * (2 * _LETTERS_EACH_SIDE + 1) + [first_graphone[-1] + 1] * _GRAPHONES_AFTER
    return starts_of(np.array(sizes))


def _examples(text: Array, first_graphone: Array) -> tuple[Array, Array]:
    """For each graphone, its context as rows of the embeddings, and its output."""
    letter_of = np.append(np.repeat(np.arange(len(first_graphone) - 1), np.diff(first_graphone)), -1)
    places, word_of = np.flatnonzero(text >= 0), np.cumsum(text < 0, dtype=np.int32)
    own_word = word_of[places]

    def shifted(items: Array, offset: int) -> Array:
        is_inside = word_of.take(places + offset, mode="clip") == own_word
        return np.where(is_inside, items.take(places + offset, mode="clip") + 1, 0).astype(np.int32)

    letters = letter_of[text]
    columns = [shifted(letters, offset) for offset in range(-_LETTERS_EACH_SIDE, _LETTERS_EACH_SIDE + 1)]
    columns += [shifted(text, offset + 1) for offset in range(_GRAPHONES_AFTER)]
    features = np.stack(columns, axis=1)
    features += _first_rows(first_graphone)[:-1]
    return features, text[places] - first_graphone[letters[places]]
