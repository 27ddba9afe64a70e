"""Grammars in PocketSphinx's finite-state format."""

from collections import defaultdict
from collections.abc import Iterable

START, FINAL = 0, 1

# From, to, probability, and the word, which may be empty.
Arc = tuple[int, int, float, str]
# For each place in a sentence, the phrases that may stand there.
Template = tuple[tuple[str, ...], ...]


def write(arcs: list[Arc]) -> str:
    state_count = 1 + max(target for _, target, _, _ in arcs)
    header = ["FSG_BEGIN task", f"NUM_STATES {state_count}", f"START_STATE {START}", f"FINAL_STATE {FINAL}"]
    lines = [f"TRANSITION {source} {target} {chance:f} {word}" for source, target, chance, word in arcs]
    return "\n".join([*header, *lines, "FSG_END\n"])


def word_loop(words: list[str]) -> list[Arc]:
    return [*((START, FINAL, 1 / len(words), word) for word in words), (FINAL, START, 1, "")]


def shared_paths(templates: Iterable[Template]) -> list[Arc]:
    """A deterministic graph of the templates' sentences, all equally likely.

    PocketSphinx shares no paths by itself, and is many times slower on a list of alternatives.
    A state here is the set of what may still be said.
    """
    finished: frozenset[Template] = frozenset([()])
    states = [frozenset(templates), finished]
    arcs: list[Arc] = []
    for source, state in enumerate(states):
        if () in state and source != FINAL:
            arcs.append((source, FINAL, 1, ""))
        successors = _successors(state)
        for word, successor in sorted(successors.items()):
            if successor not in states:
                states.append(successor)
            arcs.append((source, states.index(successor), 1, word))
    return arcs


def _successors(state: frozenset[Template]) -> dict[str, frozenset[Template]]:
    remainders = defaultdict(set)
    for phrases, *later in filter(None, state):
        for phrase in phrases:
            word, _, rest = phrase.partition(" ")
            remainders[word].add(((rest,), *later) if rest else tuple(later))
    return {word: frozenset(templates) for word, templates in remainders.items()}
