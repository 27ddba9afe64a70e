"""Draw the rules of one level of a grammar."""

import argparse

from hsearch.cli import options
from hsearch.cli.console import Exit
from hsearch.cli.sources import Sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=options.path,
        required=True,
        help="a .dot file; or .svg, .png or .pdf, which need Graphviz",
    )
    parser.add_argument("--level", metavar="NAME", help="of the grammar or the model; by default the top")
    parser.add_argument("--symbol", metavar="S", help="only this symbol's rules, and what they call")


def run(arguments: argparse.Namespace) -> int:
    from hsearch.inspection.drawing import draw_grammar

    Sources(arguments).protect_from(arguments.output)
    draw_grammar(
        arguments.grammar,
        arguments.output,
        options.chosen_model(arguments),
        level=arguments.level,
        symbol=arguments.symbol,
        lists=arguments.list,
    )
    return Exit.OK
