"""The options that choose the format of results and where they go, and the check that they fit."""

import argparse
from pathlib import Path

from hsearch.cli import options
from hsearch.cli.sources import Sources
from hsearch.errors import HsearchError

SUFFIXES = {
    "text": ".txt", "json": ".jsonl", "ctm": ".ctm", "textgrid": ".TextGrid", "srt": ".srt", "vtt": ".vtt"
}  # fmt: skip
_FORMAT_OF_SUFFIX = {suffix.lower(): name for name, suffix in SUFFIXES.items()} | {".json": "json"}
_OF_ONE_INPUT = ("textgrid", "srt", "vtt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--json", action="store_true", help="print JSON Lines, with slots and the timed tree")
    choice.add_argument(
        "--format", type=str.lower, choices=list(SUFFIXES), help="by default that of -o's suffix, or text"
    )
    group.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        type=options.output,
        help="a file, if it has a format's suffix; or else a folder, which gets a file for each input",
    )
    group.add_argument("--ctm-level", metavar="NAME", help="the level that CTM lists; by default the text's")
    group.add_argument(
        "--line-length", metavar="N", type=options.positive_integer, help="of subtitles (default: 42)"
    )
    group.add_argument(
        "--picture",
        metavar="FILE",
        type=options.path,
        help="draw the tiers over the spectrogram: .png, .svg or .pdf",
    )
    group.add_argument(
        "--span",
        metavar=("START", "END"),
        nargs=2,
        type=float,
        help="the seconds to draw, at most 30; by default the first",
    )


def chosen(arguments: argparse.Namespace) -> str:
    return "json" if arguments.json else arguments.format or _format_of_file(arguments.output) or "text"


def is_line_an_utterance(arguments: argparse.Namespace) -> bool:
    return chosen(arguments) in ("text", "json")


def check(arguments: argparse.Namespace, sources: Sources, input_count: int = 1) -> None:
    """Refuse what could not be written, and make the folders, before any time is spent."""
    kind, output = chosen(arguments), arguments.output
    if _format_of_file(output) not in (None, kind):
        raise HsearchError(f"the format is {kind}, so {output} should end in {SUFFIXES[kind]}")
    if kind in _OF_ONE_INPUT and input_count > 1 and not has_folder(arguments):
        raise HsearchError(f"a {kind} file is of one input, and there are {input_count}: add -o FOLDER")
    if arguments.ctm_level and kind != "ctm":
        raise HsearchError("--ctm-level needs --format ctm")
    if arguments.line_length and kind not in ("srt", "vtt"):
        raise HsearchError("--line-length needs --format srt or vtt")
    if arguments.span and not arguments.picture:
        raise HsearchError("--span needs --picture")
    if arguments.picture:
        from hsearch.outputs.spectrogram import check_span
        from hsearch.pictures import plot_format

        if input_count != 1:
            raise HsearchError(f"--picture draws one input, and there are {input_count}")
        plot_format(arguments.picture)
        sources.protect_from(arguments.picture)
        check_span(arguments.span)
        make_folder(arguments.picture.parent)
    if output and not has_folder(arguments):
        sources.protect_from(output)
    if output:
        make_folder(output if has_folder(arguments) else output.parent)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise HsearchError(f"cannot make the folder {path}: a file has that name") from None
    except OSError as error:
        raise HsearchError(f"cannot make the folder {path}: {error.strerror}") from None


def pictured_audio(arguments: argparse.Namespace, names: list[str], is_live: bool = False) -> Path | None:
    """The file that --picture shows, or None for scores, which have no spectrogram."""
    from hsearch.inputs import Inputs

    if not arguments.picture:
        return None
    if is_live or "-" in names or Path(names[0]).is_fifo():
        raise HsearchError("--picture reads the audio again, so it needs a file")
    return next((content for _, content in Inputs(names[:1]) if isinstance(content, Path)), None)


def _format_of_file(output: Path | None) -> str | None:
    return _FORMAT_OF_SUFFIX.get(output.suffix.lower()) if output and not output.is_dir() else None


def has_folder(arguments: argparse.Namespace) -> bool:
    output = arguments.output
    return bool(output) and not (_format_of_file(output) or output.is_fifo() or output.is_char_device())
