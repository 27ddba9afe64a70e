"""The coffee orders through `hf:facebook/wav2vec2-base-960h`, with the same grammar as on en-us."""

import hsearch
from benchmarks.coffee import wrong_orders
from benchmarks.coffee_grammar import CoffeeGrammar
from benchmarks.comparison import measure, tabulate
from benchmarks.contenders import hsearch_contender
from benchmarks.corpus import load_clips
from benchmarks.options import Options

MODEL = "hf:facebook/wav2vec2-base-960h"


def run(options: Options) -> str:
    grammar, folder = CoffeeGrammar(options.data / "barista/coffee_maker.yaml"), options.data / "barista/dev"
    contender = hsearch_contender(hsearch.Decoder(hsearch.Grammar.parse(grammar.hsg()), MODEL), "defaults")
    return tabulate(
        [measure(contender, load_clips(folder, options.every), wrong_orders(grammar, folder))], "Wrong orders"
    )
