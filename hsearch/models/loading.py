"""From the name of a model to the model, and from a grammar and a model to their stack of levels."""

import os
from pathlib import Path

from hsearch.errors import ModelError
from hsearch.files import read_text
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import NGram, Syntax
from hsearch.models.folder import is_model_folder, load_folder
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.models.sphinx.levels import load_sphinx_model, read_contexts
from hsearch.network.stack import Foundation, Stack, build_stack

ModelSource = Model | str | os.PathLike[str]
GrammarSource = Grammar | str | os.PathLike[str]


def load_model(source: ModelSource) -> Model:
    """`source` is `en-us`, an hsearch or Sphinx model folder, `scores:LABELS`, or a Model already."""
    if isinstance(source, Model):
        return source
    if source == "en-us":
        return load_sphinx_model(en_us_folder() / "en-us")
    if isinstance(source, str) and source.startswith("scores:"):
        path = Path(source.removeprefix("scores:")).expanduser()
        return Model(labels=filter(None, map(str.strip, read_text(path, ModelError).split("\n"))))
    if not Path(source).is_dir():
        raise ModelError(
            f"there is no model '{source}': give en-us, an hsearch or Sphinx model folder, or scores:LABELS"
        )
    return load_folder(Path(source)) if is_model_folder(Path(source)) else load_sphinx_model(Path(source))


def load_stack(grammar: GrammarSource, model: Model | None) -> Stack:
    """With no model, the grammar's own levels are all there is."""
    levels, labels = (model.levels, model.labels) if model else ([], None)
    return build_stack(_syntax(grammar, model), Foundation(levels, labels, read_contexts))


def _syntax(grammar: GrammarSource, model: Model | None) -> Syntax:
    if isinstance(grammar, Grammar):
        return grammar.syntax
    if grammar == "dictation":
        if model is None or model.ngram is None:
            raise ModelError(
                "this model has no language model of its own: give an n-gram file as the grammar"
            )
        return Syntax(NGram(model.ngram, from_model=True))
    path = Path(grammar)
    if path.suffix != ".hsg":
        from hsearch.lm import is_ngram_file

        if is_ngram_file(path):
            return Syntax(NGram(path))
    return Grammar.load(path).syntax
