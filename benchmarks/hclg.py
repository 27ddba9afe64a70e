"""A Sphinx model and a bigram as a static graph, by the steps of Kaldi's `mkgraph.sh`.

Its paths and weights are those that hsearch searches. An input label is a senone plus 1.
"""

import math
from collections import defaultdict
from itertools import count, islice, pairwise

import kaldifst
import numpy as np

from benchmarks.bigram import Bigram
from benchmarks.fst_arrays import ARC, Arcs
from hsearch.blob import Array
from hsearch.grammar.lexicon import read_lexicon
from hsearch.grammar.syntax import Level
from hsearch.lm.model import END, START
from hsearch.models.model import Model
from hsearch.models.sphinx.mdef import POSITIONS, Mdef, read_mdef
from hsearch.models.sphinx.parameters import read_transitions

Pronunciations = dict[str, list[list[str]]]

BACK_OFF = "#0"


def read_pronunciations(model: Model) -> Pronunciations:
    lexicon = read_lexicon(model.levels[0].lexicons[0].path)
    phones = [lexicon.units[unit] for unit in lexicon.spelling]
    variants = [phones[start:end] for start, end in pairwise(lexicon.first_unit)]
    spans = zip(lexicon.words, pairwise(lexicon.first_variant), strict=True)
    return {word: variants[start:end] for word, (start, end) in spans}


def build(model: Model, pronunciations: Pronunciations, bigram: Bigram) -> kaldifst.StdConstFst:
    words, phones, _ = model.levels
    mdef_path = phones.contexts[0].path
    mdef = read_mdef(mdef_path)
    spoken = {word: pronunciations[word] for word in bigram.unigrams if word not in (START, END)}
    spoken |= {rule.head: [[phone.name for phone in rule.body.items]] for rule in words.rules}
    labels = {word: label for label, word in enumerate([BACK_OFF, *spoken], 1)}

    lexicon, marks = _lexicon(spoken, labels, mdef)
    kaldifst.arcsort(lexicon, "olabel")
    graph = _optimized(kaldifst.compose(lexicon, _grammar(bigram, labels, words)))
    graph, windows = kaldifst.compose_context(marks, 3, 1, graph)

    spellings, senone_of_label = _spell_windows(windows, mdef)
    graph = _optimized(Arcs.of(graph).spelled_out(spellings).fst())
    graph = Arcs.of(graph).relabelled(senone_of_label).fst()
    kaldifst.minimize_encoded(graph)
    costs = _transition_costs(mdef, read_transitions(mdef_path.with_name("transition_matrices")))
    graph = Arcs.of(graph).with_self_loops(*costs).fst()
    kaldifst.arcsort(graph)
    return kaldifst.StdConstFst(graph)


def _optimized(graph: kaldifst.StdVectorFst) -> kaldifst.StdVectorFst:
    """Determinizing also moves each weight as early as it can be known, which helps the pruning."""
    kaldifst.determinize_star(graph)
    kaldifst.minimize_encoded(graph)
    return graph


def _grammar(bigram: Bigram, labels: dict[str, int], level: Level) -> kaldifst.StdVectorFst:
    scale, penalty = level.settings["scale"], level.settings["penalty"]
    histories = {START: bigram.successors.get(START, {}), **bigram.successors, "": bigram.unigrams}
    states = {history: state for state, history in enumerate(histories)}
    arcs, finals = [], {}
    for history, listed in histories.items():
        state = states[history]
        if history:
            arcs.append((state, states[""], labels[BACK_OFF], 0, -scale * bigram.back_off(history)))
        for word, filler in level.fillers.items():
            arcs.append((state, state, labels[word], 0, -scale * math.log(filler.probability)))
        for word, weight in listed.items():
            if word == END:
                finals[state] = -scale * weight
            elif word != START:
                cost = -scale * weight - penalty
                arcs.append((state, states.get(word, states[""]), labels[word], labels[word], cost))
    return Arcs(np.array(arcs, ARC), finals).fst()


def _lexicon(
    spoken: Pronunciations, labels: dict[str, int], mdef: Mdef
) -> tuple[kaldifst.StdVectorFst, list[int]]:
    """From phones with their positions to words; and the labels that mark backing off and homophones."""
    first_mark = 1 + len(mdef.phones) * len(POSITIONS)
    homophones = defaultdict(list)
    for word, variants in spoken.items():
        for phones in variants:
            positions = "s" if len(phones) == 1 else f"b{'i' * (len(phones) - 2)}e"
            spelling = tuple(
                1 + mdef.phones.index(phone) * len(POSITIONS) + POSITIONS.index(position)
                for phone, position in zip(phones, positions, strict=True)
            )
            homophones[spelling].append(word)

    arcs, new_states = [(0, 0, first_mark, labels[BACK_OFF], 0)], count(1)
    for spelling, words in homophones.items():
        for mark, word in enumerate(words, first_mark + 1):
            inputs = [*spelling, mark] if len(words) > 1 else spelling
            path = pairwise([0, *islice(new_states, len(inputs) - 1), 0])
            for (source, target), label in zip(path, inputs, strict=True):
                arcs.append((source, target, label, 0 if source else labels[word], 0))
    marks = range(first_mark, first_mark + 1 + max(map(len, homophones.values())))
    return Arcs(np.array(arcs, ARC), {0: 0}).fst(), list(marks)


def _spell_windows(windows: list[list[int]], mdef: Mdef) -> tuple[Array, Array]:
    """The labels of each triphone's states, and the final label of each of those.

    Like Kaldi's transition ids, they keep the position in the word, or the graph could not be determinized.
    """
    hmms, first_mark = mdef.hmm_table(), 1 + mdef.senone_count * len(POSITIONS)
    spellings = np.zeros((len(windows), mdef.senones.shape[1]), np.int32)
    for row, window in zip(spellings, windows, strict=True):
        if len(window) == 1:
            row[0] = first_mark - window[0]
        elif window:
            left, base, right = ((label - 1) // len(POSITIONS) if label else mdef.silence for label in window)
            position = (window[1] - 1) % len(POSITIONS)
            row[:] = 1 + mdef.senones[hmms[base, position, left, right]] * len(POSITIONS) + position
    labels = np.arange(spellings.max() + 1)
    return spellings, np.where(labels < first_mark, (labels - 1) // len(POSITIONS) + 1, 0)


def _transition_costs(mdef: Mdef, matrices: Array) -> Array:
    """Of staying and of leaving, by label. In en-us a senone has one matrix, and no state can be skipped."""
    costs = np.zeros((2, 1 + mdef.senone_count))
    for state, senones in enumerate(mdef.senones.T):
        costs[:, 1 + senones] = -np.log(matrices[mdef.matrices, state, state : state + 2]).T
    return costs
