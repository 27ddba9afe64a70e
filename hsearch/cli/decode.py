"""Find the best path through a grammar for each recording or score matrix."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hsearch.cli import console, formats, ids, lattices, live, options, results, workers
from hsearch.cli.sources import Sources
from hsearch.errors import HsearchError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from hsearch import Decoder, Result
    from hsearch.inputs import Inputs

_TIMEOUTS = {
    "no_input": "report no_input after this many seconds with no utterance",
    "complete": "the pause that ends a whole sentence (default: 0.5)",
    "incomplete": "the pause that ends anything (default: 1.5)",
    "maximum": "the longest utterance (default: 30)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar_arguments(parser)
    live.add_arguments(
        parser, "an audio file, a .npy or .npz of scores, a folder with a wav.scp, or - for standard input"
    )
    formats.add_arguments(parser)
    workers.add_arguments(parser, "decode on N threads; results keep the order of the inputs")
    _add_stream_arguments(parser.add_argument_group("utterances, with --split or live audio"))
    words = parser.add_argument_group("words")
    words.add_argument(
        "--hotwords",
        metavar="FILE",
        type=options.path,
        help="favour these: one a line, and after a tab its weight",
    )
    options.add_weight_arguments(words)
    search = parser.add_argument_group("search")
    search.add_argument(
        "--search",
        choices=options.SEARCHES,
        help="frame by frame (fastest), by segments in the order of time, or by segments best first",
    )
    search.add_argument(
        "--beam",
        metavar="B",
        type=options.positive_number,
        help="drop paths this far below the best, in natural logs; wider is slower and more accurate",
    )
    search.add_argument(
        "--max-active",
        metavar="N",
        type=options.positive_integer,
        help="keep at most N instances a frame; more is slower and more accurate",
    )
    search.add_argument(
        "--token-beam",
        metavar="B",
        type=options.positive_number,
        help="skip CTC tokens this far below their frame's best; wider is slower",
    )
    search.add_argument(
        "--exact", action="store_true", help="no pruning, approximation or rejection; slowest"
    )
    search.add_argument(
        "--reject",
        metavar="THRESHOLD",
        type=options.finite_number,
        help="give no_match below this confidence, from 0 (never) to 1; by default the model's",
    )
    rivals = parser.add_argument_group("N-best lists and lattices")
    rivals.add_argument(
        "--nbest", metavar="N", type=options.positive_integer, default=0, help="give up to N distinct texts"
    )
    lattices.add_arguments(rivals)
    rivals.add_argument(
        "--lattice-level", metavar="NAME", help="the level of its symbols; by default the text's"
    )
    rivals.add_argument(
        "--lattice-beam",
        metavar="B",
        type=options.positive_number,
        help="keep whole paths this far below the best; wider is slower and gives more of them",
    )
    rivals.add_argument(
        "--max-markers",
        metavar="N",
        type=options.positive_integer,
        help="keep only the N best of the paths that meet with one history in one frame",
    )


def _add_stream_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--split", action="store_true", help="give a result for each utterance of an input")
    for name, meaning in _TIMEOUTS.items():
        group.add_argument(
            f"--{name.replace('_', '-')}", metavar="S", type=options.positive_number, help=meaning
        )


def run(arguments: argparse.Namespace) -> int:
    from hsearch import Decoder
    from hsearch.inputs import Inputs

    live.check(arguments)
    inputs = None if arguments.mic or live.is_piped(arguments) else Inputs(arguments.inputs)
    if inputs is None and arguments.cluster:
        raise HsearchError("--cluster takes files, and no live audio")
    audio = formats.pictured_audio(arguments, arguments.inputs, is_live=inputs is None)
    sources = Sources(arguments)
    formats.check(arguments, sources, 1 if inputs is None else len(inputs))
    if arguments.nbest and not (formats.is_line_an_utterance(arguments) or arguments.lattice):
        raise HsearchError("--nbest needs the format text or json")
    if arguments.lattice_level and not arguments.lattice:
        raise HsearchError("--lattice-level needs --lattice")
    decoder = Decoder(
        arguments.grammar,
        options.chosen_model(arguments),
        search=arguments.search,
        beam=arguments.beam,
        max_active=arguments.max_active,
        token_beam=arguments.token_beam,
        exact=arguments.exact,
        reject=arguments.reject,
        scale=arguments.scale,
        penalty=arguments.penalty,
        open_vocabulary=arguments.open_vocabulary,
        hotwords=arguments.hotwords,
        nbest=arguments.nbest,
        lattice=bool(arguments.lattice) and (arguments.lattice_level or True),
        lattice_beam=arguments.lattice_beam,
        max_markers=arguments.max_markers,
    )
    for name, file in arguments.list.items():
        decoder.set_list(name, file)

    sources.add(_named_files(decoder))
    lattices.prepare(arguments)
    is_split = arguments.split or inputs is None
    with workers.chosen(arguments) as executor:
        pairs = _decoded(decoder, inputs, executor, arguments)
        if arguments.lattice:
            pairs = _saving_lattices(pairs, arguments, sources, is_split)
        return results.write(
            arguments, sources, pairs, decoder.model, is_split=is_split, is_live=inputs is None, audio=audio
        )


def _named_files(decoder: Decoder) -> Iterator[Path]:
    stack = decoder.network.stack
    for tier in stack.start, *(tier for layer in stack.layers for tier in layer.tiers):
        yield from (file.path for file in [*tier.source.lexicons, *tier.source.contexts])
        yield from (node.path for node in tier.scope.ngrams)


def _decoded(
    decoder: Decoder, inputs: Inputs | None, executor: Executor | None, arguments: argparse.Namespace
) -> Iterator[tuple[str, Result]]:
    from hsearch.batch import decode_batch, split_batch

    timeouts: Any = {name: seconds for name in _TIMEOUTS if (seconds := getattr(arguments, name))}
    if inputs is None:
        source = live.source(arguments)
        assert source
        stream = decoder.stream(source.rate, channels=arguments.channels, takes="audio", **timeouts)
        return ((source.name, result) for result in stream.results(source.chunks))
    if arguments.split:
        return split_batch(
            decoder, results.told_apart(arguments, inputs), executor, arguments.rate, **timeouts
        )
    if timeouts:
        raise HsearchError("timeouts apply only with --split, --mic, or - and --rate")
    if decoder.model.is_speaker_adaptive:
        from hsearch.train.adaptation.two_pass import decode_by_speaker

        pairs = decode_by_speaker(decoder, inputs, inputs.speakers(), executor)
    else:
        pairs = decode_batch(decoder, inputs, executor, arguments.rate)
    return console.with_progress(pairs, len(inputs))


def _saving_lattices(
    pairs: Iterable[tuple[str, Result]], arguments: argparse.Namespace, sources: Sources, is_split: bool
) -> Iterator[tuple[str, Result]]:
    counts: Counter[str] = Counter()
    for name, result in pairs if is_split else ids.distinct(pairs, ids.file_key):
        counts[name] += 1
        lattices.write(arguments, sources, f"{name}-{counts[name]}" if is_split else name, result.lattice)
        yield name, result
