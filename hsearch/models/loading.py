"""From the name of a model to the model, and from a grammar and a model to their stack of levels."""

import os
from pathlib import Path

from hsearch.errors import ModelError
from hsearch.files import read_text
from hsearch.grammar.grammar import Grammar
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.models.sphinx.levels import load_sphinx_model, read_contexts
from hsearch.network.stack import Foundation, Stack, build_stack

ModelSource = Model | str | os.PathLike[str]
GrammarSource = Grammar | str | os.PathLike[str]


def load_model(source: ModelSource) -> Model:
    """`source` is `en-us`, a Sphinx model folder, `scores:LABELS`, or a Model already."""
    if isinstance(source, Model):
        return source
    if source == "en-us":
        return load_sphinx_model(en_us_folder() / "en-us")
    if isinstance(source, str) and source.startswith("scores:"):
        path = Path(source.removeprefix("scores:")).expanduser()
        return Model(labels=filter(None, map(str.strip, read_text(path, ModelError).split("\n"))))
    if not Path(source).is_dir():
        raise ModelError(f"there is no model '{source}': give en-us, a Sphinx model folder, or scores:LABELS")
    return load_sphinx_model(Path(source))


def load_stack(grammar: GrammarSource, model: Model | None) -> Stack:
    """With no model, the grammar's own levels are all there is."""
    if not isinstance(grammar, Grammar):
        grammar = Grammar.load(grammar)
    levels, labels = (model.levels, model.labels) if model else ([], None)
    return build_stack(grammar.syntax, Foundation(levels, labels, read_contexts))
