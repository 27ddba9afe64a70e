"""A transcript as the one entry of a run-time list, so that training walks the decoder's own network."""

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lists import as_entries, split_list
from hsearch.models.model import Model
from hsearch.native import create, ffi
from hsearch.network.spelling import with_words
from hsearch.result.result import Result
from hsearch.train.estimation.inner_loops import StateGraph, Trellis

# Without a language weight, a path's score is a likelihood.
_GRAMMAR = "start = $transcript; list transcript; scale 1; penalty 0;"
_BEAM = 200


class Transcripts:
    def __init__(self, model: Model) -> None:
        self._decoder = Decoder(Grammar.parse(_GRAMMAR), model, beam=_BEAM, lookahead=0, reject=0)
        self.network = self._decoder.network
        self._tables = create("hs_network", ffi.from_buffer(self.network.blob), len(self.network.blob))
        self._trellis = Trellis()

    def unknown_words(self, text: str, guessing: bool = False) -> list[str]:
        """`segment` can also take the words whose pronunciations the model guesses, but `graph` cannot."""
        words = list(dict.fromkeys(text.split()))
        network = with_words(self.network, words) if guessing else self.network
        symbols = network.vocabularies[0].find_with_rules(words)
        return [word for word, symbol in zip(words, symbols, strict=True) if symbol < 0]

    def graph(self, text: str) -> StateGraph:
        """All the ways to say the text: its pronunciations, with fillers, in their contexts."""
        entry = self.network.list_blob(self.network.parts[0], split_list(as_entries([text])))
        return self._trellis.unfold(self._tables, entry)

    def segment(self, text: str, features: Array) -> Result:
        """The best of those ways, with the symbols of every level."""
        self._decoder.set_list("transcript", [text])
        return self._decoder.decode_features(features)
