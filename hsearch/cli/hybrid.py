"""The half of `hsearch rescore` that takes speech and a hybrid model."""

import argparse
from pathlib import Path

from hsearch.cli import console, options
from hsearch.cli.console import Exit
from hsearch.errors import HsearchError, InputError, ModelError

OPTIONS = "nbest", "segmentation", "oracle", "list", "jobs"


def add_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--model",
        metavar="HYBRID",
        type=options.filled,
        help="a folder from the recipe svm-hybrid or rvm-hybrid",
    )
    group.add_argument(
        "--nbest", metavar="N", type=options.positive_integer, help="rank N hypotheses; more are slower"
    )
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--segmentation",
        choices=["each", "best"],
        help="classify each hypothesis's own phones (more accurate, the default), or the best one's spans",
    )
    source.add_argument(
        "--oracle",
        action="store_true",
        default=None,
        help="an experiment, not recognition: classify the spans of the data folder's true transcripts",
    )
    options.add_list_argument(group)
    group.add_argument("--jobs", metavar="N", type=options.positive_integer, help="as for decode")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from hsearch import Decoder, load_model
    from hsearch.batch import decode_batch
    from hsearch.inputs import Inputs
    from hsearch.models.hybrid import HybridRescorer, with_rescorer

    grammar, *names = arguments.inputs
    if not names:
        raise HsearchError("with --model, give a grammar and then the audio files or data folders")
    model = load_model(arguments.model)
    if not isinstance(model.rescorer, HybridRescorer):
        raise ModelError(
            f"{arguments.model} is not a hybrid; train one with --recipe svm-hybrid or rvm-hybrid"
        )
    rescorer = model.rescorer.changed(arguments.nbest, arguments.segmentation, arguments.weight)
    decoder = Decoder(grammar, with_rescorer(model, rescorer), nbest=rescorer.nbest, reject=0)
    for name, file in arguments.list.items():
        decoder.set_list(name, file)

    inputs, status = Inputs(names), Exit.OK
    no_audio = InputError("a matrix of scores has no phones to classify; give the audio")
    speech = ((name, no_audio if isinstance(own, np.ndarray) else own) for name, own in inputs)
    if arguments.oracle:
        from hsearch.train.kernel.oracle import Oracle

        results = Oracle(model, rescorer, map(Path, names)).decode(decoder, speech)
        console.warn("ORACLE: these results use the true transcripts, so they do not measure recognition")
    else:
        results = decode_batch(decoder, speech, arguments.jobs or 1)
    for name, result in console.with_progress(results, len(inputs)):
        if result.status == "error":
            console.complain(f"{name}: {result.error}")
            status = Exit.BAD_INPUT
        if arguments.json:
            console.emit_json({"id": name, "oracle": bool(arguments.oracle), **result.to_dict()})
        elif result.status != "error":
            console.emit(console.plain_line(name, result.text))
    return status
