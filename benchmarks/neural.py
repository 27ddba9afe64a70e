"""Coffee orders and read sentences through `hf:facebook/wav2vec2-base-960h`, with the coffee grammar."""

import hsearch
from benchmarks.coffee import wrong_orders
from benchmarks.coffee_grammar import CoffeeGrammar
from benchmarks.comparison import measure, tabulate
from benchmarks.contenders import hsearch_contender
from benchmarks.corpus import READ_SPEECH, load_clips
from benchmarks.options import Options
from benchmarks.rejection import order_rows, table
from benchmarks.trials import ORDERS, spoken

MODEL = "hf:facebook/wav2vec2-base-960h"


def run(options: Options) -> str:
    grammar, folder = CoffeeGrammar(options.data / "barista/coffee_maker.yaml"), options.data / "barista/dev"
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar.hsg()), MODEL)
    clips = load_clips(folder, options.every)
    timing = measure(hsearch_contender(decoder, "defaults"), clips, wrong_orders(grammar, folder))
    rows = order_rows(spoken(decoder, options, ORDERS, True), spoken(decoder, options, READ_SPEECH, False))
    return f"{tabulate([timing], 'Wrong orders')}\n\n{table(rows)}"
