"""Find the best path through a grammar for each recording or score matrix."""

import argparse
from pathlib import Path

from hsearch.cli import console, lattices, options
from hsearch.cli.console import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar_arguments(parser)
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="an audio file, a .npy or .npz of scores, a folder with a wav.scp, or - for standard input",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines, with slots and the timed tree")
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=options.positive_integer,
        default=1,
        help="decode on N threads; results keep the order of the inputs",
    )
    words = parser.add_argument_group("words")
    words.add_argument(
        "--hotwords", metavar="FILE", type=Path, help="favour these: one a line, and after a tab its weight"
    )
    words.add_argument("--scale", metavar="S", type=float, help="the language weight")
    words.add_argument("--penalty", metavar="P", type=float, help="added to the score for each word")
    words.add_argument(
        "--closed-vocabulary",
        dest="open_vocabulary",
        action="store_false",
        default=None,
        help="with a CTC model, do not spell out words that the n-gram lacks",
    )
    search = parser.add_argument_group("search")
    search.add_argument(
        "--search",
        choices=["viterbi", "segmental", "stack"],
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
        type=float,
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


def run(arguments: argparse.Namespace) -> int:
    from hsearch import Decoder
    from hsearch.batch import decode_batch
    from hsearch.inputs import Inputs

    decoder = Decoder(
        arguments.grammar,
        options.chosen_model(arguments) or "en-us",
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
    for name, file in arguments.lists:
        decoder.set_list(name, file)

    inputs = Inputs(arguments.inputs)
    lattices.prepare(arguments)
    status = Exit.OK
    if decoder.model.is_speaker_adaptive:
        from hsearch.train.two_pass import decode_by_speaker

        results = decode_by_speaker(decoder, inputs, inputs.speakers(), arguments.jobs)
    else:
        results = decode_batch(decoder, inputs, arguments.jobs)
    for name, result in console.with_progress(results, len(inputs)):
        if result.status == "error":
            console.complain(f"{name}: {result.to_dict()['error']}")
            status = Exit.BAD_INPUT
        lattices.write(arguments, name, result.lattice)
        if arguments.json:
            console.emit_json({"id": name, **result.to_dict()})
        elif result.alternatives:
            for rank, alternative in enumerate(result.alternatives, 1):
                console.emit(f"{name}-{rank} {alternative.text}".rstrip())
        elif result.status != "error":
            console.emit(f"{name} {result.text}" if result.text else name)
    return status
