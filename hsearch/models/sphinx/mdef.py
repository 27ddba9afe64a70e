"""The model definition: which senones and which transition matrix each phone has in each context."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsearch.blob import Array
from hsearch.models.sphinx.reader import Reader, reading, require

POSITIONS = "ibes"
"""Where a phone stands in its word: inside, at the beginning, at the end, or as its single phone."""

_BYTE_ORDERS = {b"BMDF": "<", b"FDMB": ">"}
_TREE_NODE_SIZE = 8
_MOST_PHONES = 255  # as in the binary form; the table of contexts grows with the cube of their number


@dataclass(frozen=True, eq=False)
class Mdef:
    """An HMM is a distinct pair of a senone sequence and a transition matrix."""

    phones: list[str]
    is_filler: NDArray[np.bool_]  # [phone]
    silence: int
    senone_count: int
    senones: NDArray[np.int32]  # [hmm][state]
    matrices: NDArray[np.int32]  # [hmm]
    base_hmm: NDArray[np.int32]  # [phone], out of context
    triphones: NDArray[np.int32]  # rows of (base, position, left, right)
    triphone_hmm: NDArray[np.int32]  # [triphone]

    def hmm_table(self) -> NDArray[np.int32]:
        """The HMM for every [base][position][left][right], with Sphinx's fall-backs resolved."""
        count = len(self.phones)
        listed = np.full((count, len(POSITIONS), count, count), -1, np.int32)
        listed[tuple(self.triphones.T)] = self.triphone_hmm
        at_any_position = listed
        for position in range(len(POSITIONS)):
            at_any_position = _or_else(at_any_position, listed[:, position, None])

        heard = np.where(self.is_filler, self.silence, np.arange(count))
        silent = np.full(count, self.silence)
        table = at_any_position[:, :, heard[:, None], heard]
        for position, name in enumerate(POSITIONS):
            left, right = silent if name in "bs" else heard, silent if name in "es" else heard
            beside_silence = at_any_position[:, position, left[:, None], right]
            table[:, position] = _or_else(table[:, position], beside_silence)
        table[self.is_filler] = -1
        return np.ascontiguousarray(_or_else(table, self.base_hmm[:, None, None, None]))

    def senone_phones(self) -> NDArray[np.int32]:
        """The base phone whose HMMs use each senone."""
        phones = np.zeros(self.senone_count, np.int32)
        phones[self.senones[self.triphone_hmm]] = self.triphones[:, :1]
        phones[self.senones[self.base_hmm]] = np.arange(len(self.phones))[:, None]
        return phones


def read_mdef(path: Path) -> Mdef:
    """Read the binary or the text form."""
    with reading(path) as file:
        return _read_binary(file) if file.content[:4] in _BYTE_ORDERS else _read_text(file)


def _or_else(hmms: Array, fallback: Array) -> NDArray[np.int32]:
    return np.where(hmms >= 0, hmms, fallback)


def _read_binary(file: Reader) -> Mdef:
    file.byte_order = _BYTE_ORDERS[file.take(4)]
    require(file.integer() == 1, "its version is not 1")
    file.take(file.integer())  # a description of the format
    base_count, row_count, state_count, _, senone_count, _, sequence_count, _, node_count, _ = file.integers(
        10
    )
    require(state_count > 0, "its phones differ in their number of states")

    names_start = file.position
    phones = [file.text_until(b"\0") for _ in range(base_count)]
    file.take((names_start - file.position) % 4)
    file.take(node_count * _TREE_NODE_SIZE)  # an index of the rows that follow
    rows = file.array("i4", row_count, 3)
    attributes = rows.view(np.uint8)[:, 8:]
    require(file.integer() == sequence_count * state_count, "its sizes disagree")
    sequences = file.array("u2", sequence_count, state_count)
    is_filler, triphones = attributes[:base_count, 0] != 0, attributes[base_count:, [1, 0, 2, 3]]
    return _assemble(phones, is_filler, senone_count, triphones, sequences, rows[:, 0], rows[:, 1])


def _read_text(file: Reader) -> Mdef:
    lines = map(str.split, file.content.decode("utf-8-sig", errors="replace").splitlines())
    rows = [fields for fields in lines if fields and not fields[0].startswith("#")]
    require(rows[:1] == [["0.3"]], "it is not a Sphinx model definition")
    stated, rows = {fields[-1]: int(fields[0]) for fields in rows[1:7]}, rows[7:]
    require({"n_base", "n_tri", "n_tied_state"} <= stated.keys(), "its header is incomplete")
    base_count = stated["n_base"]
    require(
        0 < len(rows) == base_count + stated["n_tri"], "it is cut short, or its header miscounts the rows"
    )
    require(all(7 < len(row) == len(rows[0]) for row in rows), "its rows differ in their number of states")

    phones = [row[0] for row in rows[:base_count]]
    is_filler = np.array([row[4] == "filler" for row in rows[:base_count]])
    ids = {phone: index for index, phone in enumerate(phones)}
    triphones = [
        (ids.get(base, -1), POSITIONS.find(position), ids.get(left, -1), ids.get(right, -1))
        for base, left, right, position, *_ in rows[base_count:]
    ]
    numbers = np.array([row[5:-1] for row in rows], np.int32)
    sequences, row_sequences = np.unique(numbers[:, 1:], axis=0, return_inverse=True)
    contexts = np.array(triphones, np.int32).reshape(-1, 4)
    senone_count = stated["n_tied_state"]
    return _assemble(
        phones, is_filler, senone_count, contexts, sequences, row_sequences.ravel(), numbers[:, 0]
    )


def _assemble(
    phones: list[str],
    is_filler: Array,
    senone_count: int,
    triphones: Array,
    sequences: Array,
    row_sequences: Array,
    row_matrices: Array,
) -> Mdef:
    """The rows are the base phones and then the triphones."""
    count = len(phones)
    require(count <= _MOST_PHONES, f"it has {count} phones, and the most is {_MOST_PHONES}")
    require(all(phones) and len(set(phones)) == count, "each of its phones needs a name of its own")
    require("SIL" in phones, "it has no phone named SIL")
    require(len(row_sequences) >= count, "its sizes disagree")
    require(_below(triphones, [count, len(POSITIONS), count, count]), "a triphone has an unknown context")
    require(_below(sequences, senone_count), "a phone has an unknown senone")
    require(_below(row_sequences, len(sequences)) and row_matrices.min() >= 0, "a phone has an unknown HMM")
    pairs, row_hmms = np.unique(row_sequences.astype(np.int64) << 32 | row_matrices, return_inverse=True)
    return Mdef(
        phones=phones,
        is_filler=is_filler | (np.array(phones) == "SIL"),
        silence=phones.index("SIL"),
        senone_count=senone_count,
        senones=sequences[pairs >> 32].astype(np.int32),
        matrices=(pairs & 0xFFFFFFFF).astype(np.int32),
        base_hmm=row_hmms[:count].astype(np.int32),
        triphones=triphones.astype(np.int32),
        triphone_hmm=row_hmms[count:].astype(np.int32),
    )


def _below(indices: Array, limit: int | list[int]) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())
