"""The text files that describe a lexicon to Kaldi, with phones marked by their place in the word."""

from collections import Counter
from pathlib import Path

from hsearch.grammar.lexicon import read_lexicon

SILENCE = 1
_PLACES = "BEIS"
_HALF = 0.693147


def write_language(dictionary: Path, folder: Path) -> dict[str, int]:
    """Returns the numbers of the words."""
    lexicon = read_lexicon(dictionary)
    words = {word: number for number, word in enumerate(["<eps>", *lexicon.words, "#0", "<s>", "</s>"])}
    families = [[2 + 4 * unit + place for place in range(4)] for unit in range(len(lexicon.units))]
    spellings = []
    for index, word in enumerate(lexicon.words):
        for variant in range(*lexicon.first_variant[index : index + 2]):
            units = lexicon.spelling[slice(*lexicon.first_unit[variant : variant + 2])]
            places = "S" if len(units) == 1 else f"B{'I' * (len(units) - 2)}E"
            phones = [families[unit][_PLACES.index(place)] for unit, place in zip(units, places, strict=True)]
            spellings.append((words[word], tuple(phones)))

    # Symbols past the phones tell homophones apart, and the first of them lets the grammar back off.
    back_off, twins, seen = families[-1][-1] + 1, Counter(phones for _, phones in spellings), Counter()
    marked = []
    for word, phones in spellings:
        seen[phones] += 1
        marked.append((word, (*phones, back_off + seen[phones]) if twins[phones] > 1 else phones))
    sets = [[SILENCE], *families]
    tables = {
        "words.txt": words.items(),
        "sets.int": sets,
        "roots.int": [["shared", "split", *phones] for phones in sets],
        "places.int": zip(*families, strict=True),
        "marks.int": [[back_off + mark] for mark in range(max(twins.values()) + 1)],
        "L.txt": _transducer(spellings),
        "L_marked.txt": [*_transducer(marked), (1, 1, back_off, words["#0"])],
    }
    for name, rows in tables.items():
        (folder / name).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    (folder / "topo").write_text(_topology([phone for family in families for phone in family]))
    return words


def _transducer(spellings: list[tuple[int, tuple[int, ...]]]) -> list[tuple[float, ...]]:
    """Words go from node 1 back to it, or to node 2, where a silence follows."""
    rows: list[tuple[float, ...]] = [(0, 1, 0, 0, _HALF), (0, 2, 0, 0, _HALF), (2, 1, SILENCE, 0), (1,)]
    last_node = 2
    for word, phones in spellings:
        source = 1
        for phone in phones[:-1]:
            last_node += 1
            rows.append((source, last_node, phone, word))
            source, word = last_node, 0
        rows += [(source, end, phones[-1], word, _HALF) for end in (1, 2)]
    return rows


def _topology(speech: list[int]) -> str:
    """Kaldi's usual shapes: three states in a row, and five for silence, whose middle ones are all joined."""

    def entry(phones: list[int], rows: list[dict[int, float]]) -> str:
        states = [
            f"<State> {state} <PdfClass> {state}"
            + "".join(f" <Transition> {to} {p}" for to, p in row.items())
            for state, row in enumerate(rows)
        ]
        inside = " </State>\n".join([*states, f"<State> {len(rows)}", ""])
        return (
            f"<TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>\n{inside}</TopologyEntry>"
        )

    onward = [{state: 0.75, state + 1: 0.25} for state in range(5)]
    silence = [dict.fromkeys(range(4), 0.25), *[dict.fromkeys(range(1, 5), 0.25)] * 3, onward[4]]
    return f"<Topology>\n{entry(speech, onward[:3])}\n{entry([SILENCE], silence)}\n</Topology>\n"
