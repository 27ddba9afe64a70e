"""From the name of a model to the model, and from a grammar and a model to their stack of levels."""

import os
from pathlib import Path
from typing import Any

from hsearch.errors import GrammarError, ModelError
from hsearch.files import read_text
from hsearch.folders import restore
from hsearch.grammar.compiled import is_compiled
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import NGram, Syntax
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.models.sphinx.levels import load_sphinx_model, read_contexts
from hsearch.network.stack import Stack
from hsearch.network.stacking import Foundation, build_stack
from hsearch.pronunciation.guesser import guesser_for

ModelSource = Model | str | os.PathLike[str]
GrammarSource = Grammar | str | os.PathLike[str]


def load_model(source: ModelSource, **options: Any) -> Model:
    """`source` is `en-us`, a model folder, `hf:NAME`, `ctc:TOKENS`, `scores:LABELS`, or a Model already.

    `options` are those of `CtcModel`.
    """
    if isinstance(source, str) and source.startswith("ctc:"):
        from hsearch.models.ctc.model import CtcModel

        return CtcModel(source.removeprefix("ctc:"), **options)
    if isinstance(source, str) and source.startswith("hf:"):
        from hsearch.models.ctc.hugging_face import load_hugging_face

        return load_hugging_face(source.removeprefix("hf:"), **options)
    if options:
        raise ModelError(f"only a CTC model takes the option {next(iter(options))}")
    if isinstance(source, Model):
        return source
    if source == "en-us":
        return load_sphinx_model(en_us_folder() / "en-us")
    if isinstance(source, str) and source.startswith("scores:"):
        path = Path(source.removeprefix("scores:")).expanduser()
        return Model(labels=filter(None, map(str.strip, read_text(path, ModelError).split("\n"))))
    restore(Path(source))
    if not Path(source).is_dir():
        raise ModelError(
            f"there is no model '{source}': give en-us, a model folder, hf:NAME, ctc:TOKENS or scores:LABELS"
        )
    from hsearch.models.folder import is_model_folder, load_folder

    if is_model_folder(Path(source)):
        return load_folder(Path(source))
    if not any(Path(source, name).exists() for name in ("mdef", "feat.params")):
        raise ModelError(
            f"{source} holds no hsearch or Sphinx model; for a Hugging Face one, give hf:{source}"
        )
    return load_sphinx_model(Path(source))


def load_stack(grammar: GrammarSource, model: Model | None, open_vocabulary: bool | None = None) -> Stack:
    """With no model, the grammar's own levels are all there is."""
    syntax = _syntax(grammar, model)
    if model is None:
        return build_stack(syntax, Foundation([], None, read_contexts))
    if open_vocabulary and not (model.tokens and model.speller):
        raise ModelError("an open vocabulary needs a model whose tokens are letters or pieces of words")
    levels = model.levels_for(syntax, open_vocabulary)
    speller = model.speller or guesser_for(levels)
    return build_stack(syntax, Foundation(levels, model.labels, read_contexts, model.tokens, speller))


def _syntax(grammar: GrammarSource, model: Model | None) -> Syntax:
    if isinstance(grammar, Grammar):
        return grammar.syntax
    if grammar == "dictation":
        if model is None:
            raise ModelError("dictation needs a model")
        return model.dictation()
    if grammar == "en-us":
        return Syntax(NGram(en_us_folder() / "en-us.lm.bin", from_model=True))
    if is_compiled(grammar):
        raise GrammarError(
            f"{grammar} is compiled, so it has no rules to look at", fix="give the grammar itself"
        )
    return Grammar.load(grammar).syntax if names_grammar_file(grammar) else Syntax(NGram(Path(grammar)))


def names_grammar_file(grammar: str | os.PathLike[str]) -> bool:
    """As against an n-gram."""
    if Path(grammar).suffix == ".hsg":
        return True
    from hsearch.lm import is_ngram_file

    return grammar not in ("dictation", "en-us") and not is_ngram_file(Path(grammar))
