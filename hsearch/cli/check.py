"""Compile a grammar and show its sizes, perplexity, sample sentences and likely mistakes."""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hsearch.cli import console, options
from hsearch.cli.console import Exit
from hsearch.errors import HsearchError

if TYPE_CHECKING:
    from hsearch.inspection.report import LevelSizes, Report

_MOST_SHOWN = 3  # pronunciations of a word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar_arguments(parser)
    parser.add_argument("--text", metavar="SENTENCE", help="parse this sentence, in place of the report")
    parser.add_argument(
        "--sample",
        metavar="N",
        type=options.positive_integer,
        default=0,
        help="draw N sentences by the grammar's probabilities",
    )
    parser.add_argument("--seed", metavar="S", type=int, default=0, help="of the samples and the estimates")
    parser.add_argument(
        "--perplexity",
        metavar="TEXTFILE",
        type=options.path,
        help="measure the n-gram on a text, a sentence a line",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    if arguments.text is not None:
        return _parse_text(arguments)
    from hsearch.inspection.report import check_grammar

    report = check_grammar(
        arguments.grammar,
        options.chosen_model(arguments),
        lists=arguments.list,
        samples=arguments.sample,
        seed=arguments.seed,
        text_file=arguments.perplexity,
    )
    for warning in report.warnings:
        console.warn(warning)
    if arguments.json:
        console.emit_json(report.to_dict())
    else:
        samples = ["", *report.samples] if report.samples else []
        console.emit(
            "\n".join([*_level_table(report.levels), "", *_summary(report), *_guesses(report), *samples])
        )
    return Exit.OK


def _parse_text(arguments: argparse.Namespace) -> int:
    from hsearch.inspection.typed import check_sentence

    if arguments.sample or arguments.perplexity:
        raise HsearchError("--text prints no report, so it cannot go with --sample or --perplexity")
    result, unknown = check_sentence(
        arguments.grammar, arguments.text, options.chosen_model(arguments), lists=arguments.list
    )
    if arguments.json:
        console.emit_json({"id": "text", **result.to_dict()})
    elif result.status == "match":
        lines = [result.text, *([f"intent: {result.intent}"] if result.intent else [])]
        lines += [
            f"  {name} = {json.dumps(value, ensure_ascii=False)}" for name, value in result.slots.items()
        ]
        lines += [f"tag: {tag}" for tag in result.tags]
        console.emit("\n".join(lines))
    if result.status == "match":
        return Exit.OK
    if unknown:
        reason = f"which does not have {', '.join(map(repr, unknown))} at all"
    else:
        reason = "which has its words, but not in this order" if arguments.text.split() else "for it is empty"
    console.complain(f"the sentence is outside the grammar, {reason}")
    return Exit.BAD_INPUT


def _level_table(levels: list[LevelSizes]) -> Iterator[str]:
    rows = [["level", "symbols", "rules", "nodes", "arcs", "context", "settings and fillers"]]
    for level in levels:
        counts = [f"{count:,}" for count in (level.symbols, level.rules, level.nodes, level.arcs)]
        notes = [f"{name} {value:g}" for name, value in level.settings.items()]
        notes += [f"filler {name} /{probability:.3g}/" for name, probability in level.fillers.items()]
        rows.append([level.name, *counts, "{} _ {}".format(*level.context), ", ".join(notes)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *numbers, remark in rows:
        yield "  ".join(
            [name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:-1], strict=True), remark]
        ).rstrip()


def _summary(report: Report) -> Iterator[str]:
    for name, size in report.lists.items():
        yield f"list ${name}: {_count(size)} {'entry' if size == 1 else 'entries'}"
    for ngram in report.ngrams:
        yield (
            f"n-gram {Path(ngram.file).name}: order {ngram.order}, {ngram.words:,} words "
            f"({ngram.usable_words:,} usable), {ngram.histories:,} histories, {ngram.arcs:,} arcs"
        )
        if ngram.text:
            counts = f"{ngram.text['word_count']:,} words, {ngram.text['unknown_count']:,} unknown"
            yield f"  perplexity on the text: {ngram.text['perplexity']:.2f} ({counts})"
    yield f"tables: {report.table_bytes:,} bytes"
    if report.sentences is None:
        yield "sentences: not counted, as the grammar is too large"
    else:
        bound = "" if report.sentences_exact else "perhaps " if report.sentences == math.inf else "at most "
        yield f"sentences: {bound}{_count(report.sentences)}"
    if report.perplexity is not None:
        method = "" if report.perplexity_exact else " (estimated from samples)"
        yield f"perplexity: {report.perplexity:.2f} per word{method}"


def _guesses(report: Report) -> Iterator[str]:
    for guess in report.guesses:
        hint = f"  (did you mean '{guess.near}'?)" if guess.near else ""
        shown, rest = guess.pronunciations[:_MOST_SHOWN], guess.pronunciations[_MOST_SHOWN:]
        yield f"guessed: {guess.word} = {', '.join(shown)}{f' and {len(rest)} more' if rest else ''}{hint}"


def _count(number: float) -> str:
    from decimal import Decimal  # a count may be beyond the range of a float

    if number == math.inf:
        return "infinite"
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.2e}"
