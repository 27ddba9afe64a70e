"""The reference-segmentation experiment: what a hybrid would gain if it were told where the phones lie."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from hsearch.batch import decode_batch
from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.errors import InputError
from hsearch.inputs import Content
from hsearch.models.hybrid import HybridRescorer, with_rescorer
from hsearch.models.model import Model
from hsearch.result.result import Result
from hsearch.train.corpus import read_utterances
from hsearch.train.transcripts import Transcripts


class Oracle:
    """A rescorer that reads the transcripts of data `folders`. Its results do not measure recognition."""

    def __init__(self, model: Model, rescorer: HybridRescorer, folders: Iterable[Path]) -> None:
        self.nbest, self._rescorer = rescorer.nbest, rescorer
        self._transcripts = Transcripts(with_rescorer(model, None))
        self._texts: dict[str, str] = {}
        self._current = ""
        for folder in folders:
            if not (folder / "text").is_file():
                raise InputError(
                    f"the oracle needs data folders with transcripts, but there is no {folder / 'text'}"
                )
            for said in read_utterances(folder, lambda word: not self._transcripts.unknown_words(word))[0]:
                if self._texts.setdefault(said.name, said.text) != said.text:
                    raise InputError(
                        f"'{said.name}' has another transcript in {folder} than in an earlier folder"
                    )

    def decode(self, decoder: Decoder, inputs: Iterable[tuple[str, Content]]) -> Iterator[tuple[str, Result]]:
        """As `decode_batch`, on one thread."""
        twin = decoder.copy(with_rescorer(decoder.model, self))
        for name, content in inputs:
            self._current = name
            yield from decode_batch(twin, [(name, content)])

    def __call__(self, alternatives: list[Result], features: Array) -> list[Result]:
        if not (text := self._texts.get(self._current)):
            raise InputError("it has no transcript")
        if unknown := self._transcripts.unknown_words(text):
            raise InputError(f"the model cannot say {', '.join(unknown)} in its transcript")
        reference = self._transcripts.segment(text, features)
        if reference.status != "match":
            raise InputError("its transcript does not fit the recording")
        return self._rescorer.oracle(alternatives, features, reference)
