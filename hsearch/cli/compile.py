"""Put a grammar and its model in one file, which loads at once and which C programs can use."""

import argparse

from hsearch.cli import options
from hsearch.cli.console import Exit
from hsearch.cli.formats import make_folder
from hsearch.cli.sources import Sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar_arguments(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=options.path, required=True, help="such as home.hsc"
    )
    options.add_weight_arguments(parser.add_argument_group("words"))
    parser.add_argument("--search", choices=options.SEARCHES, help="compile for this search too")


def run(arguments: argparse.Namespace) -> int:
    from hsearch.search.compiling import compile_grammar

    Sources(arguments).protect_from(arguments.output)
    chosen = {name: getattr(arguments, name) for name in ("search", "scale", "penalty", "open_vocabulary")}
    model = options.chosen_model(arguments)
    make_folder(arguments.output.parent)
    compile_grammar(arguments.grammar, arguments.output, model, lists=arguments.list, **chosen)
    return Exit.OK
