"""Pictures by Graphviz and matplotlib: their labels and their files."""

import importlib.util
import io
from pathlib import Path
from typing import TYPE_CHECKING

import graphviz

from hsearch.errors import HsearchError
from hsearch.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("dot", "svg", "png", "pdf")


def label(*lines: str, left: bool = False) -> str:
    """Text that Graphviz shows as it is, without reading escapes, entities or HTML into it."""
    safe = [graphviz.escape(line.replace("&", "&amp;")) for line in lines]
    text: str = graphviz.nohtml("".join(line + r"\l" for line in safe) if left else r"\n".join(safe))
    return text


def picture_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise HsearchError(f"cannot tell the format of '{path}': end its name in .dot, .svg, .png or .pdf")
    return kind


def plot_format(path: Path) -> str:
    """Also finds out whether matplotlib is there, without the time that importing it takes."""
    if importlib.util.find_spec("matplotlib") is None:
        raise HsearchError("a picture needs matplotlib; install hsearch with its extra 'plot'")
    if (kind := path.suffix.lower().removeprefix(".")) not in ("png", "svg", "pdf"):
        raise HsearchError(f"cannot tell the format of '{path}': end its name in .png, .svg or .pdf")
    return kind


def write_figure(figure: Figure, path: Path) -> None:
    figure.savefig(content := io.BytesIO(), format=plot_format(path))
    write_atomically(path, content.getbuffer())


def write_picture(picture: graphviz.Digraph, path: Path) -> None:
    kind = picture_format(path)
    try:
        content = picture.source.encode() if kind == "dot" else picture.pipe(format=kind, quiet=True)
    except graphviz.ExecutableNotFound:
        fix = "install Graphviz, or write a .dot file"
        raise HsearchError(
            f"a .{kind} file needs the program 'dot', which is not on the PATH: {fix}"
        ) from None
    except graphviz.CalledProcessError as error:
        raise HsearchError(f"Graphviz failed: {error.stderr.decode(errors='replace').strip()}") from None
    write_atomically(path, content)
