"""Train a model on recordings and their transcripts."""

import argparse
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from hsearch.cli import console, options, workers
from hsearch.cli.console import Exit
from hsearch.cli.formats import make_folder
from hsearch.cli.sources import Sources

if TYPE_CHECKING:
    from hsearch.train import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_file(group: argparse._ActionsContainer, name: str, help: str) -> None:
        group.add_argument(name, metavar="FILE", type=options.path, help=help)

    def add_count(group: argparse._ActionsContainer, name: str, help: str) -> None:
        group.add_argument(name, metavar="N", type=options.positive_integer, help=help)

    parser.add_argument(
        "data", metavar="DATA", type=options.path, help="a folder with wav.scp, text and utt2spk"
    )
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", type=options.path, required=True, help="for the model"
    )
    add_file(parser, "--lexicon", "a word and its phones on each line; without it, letters serve as phones")
    parser.add_argument(
        "--recipe",
        metavar="NAME",
        default="tri",
        help="word (whole words), mono (phones), tri (tied triphones, the default), "
        "lda (on LDA and MLLT), sat (speaker-adaptive), mmi or mpe (tri, then discriminative training), "
        "rdt or sat-rdt (lda or sat with a discriminative feature transform), "
        "svm or rvm (a kernel classifier of frames), or either of those with -hybrid or -segmental",
    )
    workers.add_arguments(parser, "sum the statistics on N threads; the model is the same")
    add_file(parser, "--plot", "draw the likelihood of each iteration, as .png, .svg or .pdf")
    parser.add_argument(
        "--seed", metavar="N", type=options.whole_number, help="the same seed gives the same model"
    )

    design = parser.add_argument_group("design")
    add_file(design, "--topology", "a grammar of one level, with the shapes of the HMMs")
    add_file(design, "--levels", "a grammar with the levels above the HMMs")
    add_file(design, "--grammar", "tune the scale, penalty and beam for this grammar or n-gram")
    add_count(design, "--gaussians", "in all; more are slower, and need more speech")
    design.add_argument("--features", choices=["plp", "mfcc"], help="the kind of cepstra; by default plp")
    design.add_argument(
        "--perturb",
        action="store_true",
        help="also train on warped copies of the speakers; slower, and may help with few speakers",
    )
    design.add_argument("--vtln", action="store_true", help="with sat, warp each speaker's frequencies too")
    design.add_argument("--hlda", action="store_true", help="refine the LDA by heteroscedastic LDA")
    design.add_argument("--viterbi", action="store_true", help="train on the best path, not on all paths")

    tying = parser.add_argument_group("state tying")
    add_count(tying, "--context", "neighbours on each side: 1 for triphones (the default), 2 for quinphones")
    add_count(tying, "--states", "stop splitting at N tied states")
    add_file(
        tying, "--questions", "a grammar with a class for each question; by default phones are clustered"
    )
    for name, meaning in [
        ("--split", "the log likelihood that a question must gain; lower gives more states"),
        ("--merge", "two leaves are tied if that loses less; lower gives more states"),
        ("--occupancy", "the frames that each answer must keep; lower gives more states"),
    ]:
        tying.add_argument(name, metavar="X", type=options.number_from_zero, help=meaning)

    transform = parser.add_argument_group("rdt and sat-rdt recipes")
    transform.add_argument(
        "--transform",
        choices=["rdt", "rdlt", "mpe-hlda", "splice", "fmpe"],
        help="the settings that the next options change; by default rdt",
    )
    transform.add_argument(
        "--regions",
        dest="count",
        metavar="N",
        type=options.positive_integer,
        help="more decode more slowly, and need more speech",
    )
    for name, destination, meaning in [
        ("--projections", "projections", "that the regions share; by default each has its own"),
        ("--offsets", "offsets", "likewise"),
        ("--span", "reach", "the frames on each side that the long span takes"),
    ]:
        transform.add_argument(name, dest=destination, metavar="N", type=options.whole_number, help=meaning)
    transform.add_argument(
        "--procedure",
        choices=["fixed", "alternating", "simplified"],
        help="for sat-rdt: train the transform before the speakers' (the default), "
        "both before and beneath them, or only beneath",
    )

    kernels = parser.add_argument_group("svm and rvm recipes")
    kernels.add_argument("--kernel", choices=["rbf", "poly", "linear"], help="by default rbf")
    for name, meaning in [
        ("--gamma", "the kernel's sharpness; higher fits the training data more closely"),
        ("--cost", "of a sample inside an SVM's margin; higher fits the training data more closely"),
    ]:
        kernels.add_argument(name, metavar="X", type=options.positive_number, help=meaning)
    kernels.add_argument(
        "--splice", metavar="N", type=options.whole_number, help="classify a frame with N more on each side"
    )
    add_count(kernels, "--samples", "train a class on at most N of its samples; more are slower")
    add_count(kernels, "--vectors", "at most, in all for svm and a class for rvm; more decode more slowly")
    add_count(kernels, "--iterations", "rounds of alignment and fitting")


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from hsearch.pictures import plot_format
    from hsearch.train import Iteration, train
    from hsearch.train.plot import plot

    def report(iteration: Iteration) -> None:
        stage, states, size, likelihood = iteration
        unit, measure = ("vectors", "posterior") if iteration.is_classifier else ("Gaussians", "likelihood")
        bar.set_description(stage, refresh=False)
        bar.update()
        sizes = f"{states:>5} states {size:>6} {unit:<9}"
        figure = f"log {measure} {likelihood:.3f} a frame"
        if iteration.is_discriminative:
            figure = f"expected phone accuracy {likelihood:.2%}" + " held out" * iteration.is_held_out
        bar.write(f"{stage:<12} {sizes}  {figure}", file=sys.stderr)

    if arguments.plot:
        plot_format(arguments.plot)
        Sources(arguments).protect_from(arguments.plot)
        if not arguments.plot.resolve().is_relative_to(arguments.output.resolve()):
            make_folder(arguments.plot.parent)
    with workers.chosen(arguments) as executor, tqdm(unit="iteration", leave=False, disable=None) as bar:
        trainer = train(
            arguments.data,
            arguments.output,
            arguments.recipe,
            _options(arguments),
            executor=executor,
            report=report,
        )
    if arguments.plot:
        plot(trainer.parameters.history, arguments.plot)
    settings = ", ".join(f"{name} {value:g}" for name, value in trainer.parameters.settings.items())
    counts = f"{len(trainer.data.graphs)} utterances ({len(trainer.data.skipped)} skipped)"
    console.tell(f"wrote {arguments.output} from {counts}, with {settings}")
    return Exit.OK


def _options(arguments: argparse.Namespace) -> Options:
    """Each argument has the name of its field."""
    from hsearch.train import TRANSFORMS, Options, Regions, Tying

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    tying, regions, general = (
        {name: given[name] for name in given.keys() & vars(kind())} for kind in (Tying, Regions, Options)
    )
    return Options(
        tying=Tying(**tying), regions=replace(TRANSFORMS[arguments.transform or "rdt"], **regions), **general
    )
