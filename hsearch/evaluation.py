"""Word error rates, and the transcript files that they are counted from."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from hsearch.data_folder import read_lines, split_id
from hsearch.errors import InputError
from hsearch.grammar.words import fold


@dataclass(frozen=True, slots=True)
class WordErrors:
    """`words` and `sentences` count the references."""

    words: int
    substitutions: int
    deletions: int
    insertions: int
    sentences: int
    wrong_sentences: int
    missing: list[str]  # ids with no hypothesis: their words count as deleted
    unexpected: list[str]  # ids with no reference: they count for nothing

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float:
        """Errors for each reference word: 0.25 is 25%."""
        return self.total / self.words

    @property
    def ser(self) -> float:
        """The share of sentences that have an error."""
        return self.wrong_sentences / self.sentences


def count_errors(references: Mapping[str, str], hypotheses: Mapping[str, str]) -> WordErrors:
    """The fewest edits that turn each reference into the hypothesis of the same id, whatever the case."""
    edits: Counter[str] = Counter()
    words = wrong_sentences = 0
    for name, reference in references.items():
        said, heard = _words(reference), _words(hypotheses.get(name, ""))
        edits.update(edit.tag for edit in Levenshtein.editops(said, heard))
        words += len(said)
        wrong_sentences += said != heard
    return WordErrors(
        words=words,
        substitutions=edits["replace"],
        deletions=edits["delete"],
        insertions=edits["insert"],
        sentences=len(references),
        wrong_sentences=wrong_sentences,
        missing=[name for name in references if name not in hypotheses],
        unexpected=[name for name in hypotheses if name not in references],
    )


def read_transcripts(source: str | Path) -> dict[str, str]:
    """Texts by id, from lines of `ID words`, from the JSON Lines of `decode`, or from a folder's `text`."""
    path = Path(source, "text") if Path(source).is_dir() else Path(source)
    transcripts: dict[str, str] = {}
    for number, line in read_lines(path):
        entry = _parse_result(line, f"{path}:{number}") if line.startswith("{") else split_id(line)
        if entry is None:
            continue
        name, text = entry
        if name in transcripts:
            raise InputError(f"{path}:{number}: '{name}' comes twice; each line must start with its own id")
        transcripts[name] = text
    return transcripts


def _parse_result(line: str, place: str) -> tuple[str, str] | None:
    """None for an input that failed, which plain output leaves out too."""
    try:
        result = json.loads(line)
    except ValueError, RecursionError:
        result = None
    match result:
        case {"status": "error"}:
            return None
        case {"id": str(name), "text": str(text)}:
            return name, text
    raise InputError(f'{place}: expected a whole JSON object with the strings "id" and "text"')


def _words(text: str) -> list[str]:
    return [fold(word) for word in text.split()]
