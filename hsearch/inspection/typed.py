"""Parses a typed sentence, and tells which of its words a grammar lacks."""

import string
from collections.abc import Mapping

from hsearch.grammar.grammar import Grammar
from hsearch.grammar.lists import ListSource
from hsearch.grammar.words import fold
from hsearch.inspection.subject import Subject, choose_model, fill_lists, read_lists
from hsearch.models.loading import GrammarSource, ModelSource, names_grammar_file
from hsearch.network.tokens import UNLISTED
from hsearch.result.result import Result
from hsearch.search.sentences import SentenceParser


def check_sentence(
    grammar: GrammarSource,
    sentence: str,
    model: ModelSource | None = None,
    *,
    lists: Mapping[str, ListSource] | None = None,
) -> tuple[Result, list[str]]:
    """The result that decoding would give, and, if there is no match, the words that occur nowhere.

    Only a model that is named has to be able to say the words.
    """
    if not isinstance(grammar, Grammar) and names_grammar_file(grammar):
        grammar = Grammar.load(grammar)
    is_named, model = model is not None, choose_model(grammar, model)
    filled = read_lists(lists or {})
    subject = Subject(grammar, model, filled) if is_named else None
    parser = SentenceParser(grammar, model)
    fill_lists(parser, filled)
    result = parser.parse(sentence)
    if result.status == "match":
        return result, []
    subject = subject or Subject(grammar, model, filled, any_words=model is not None)
    level = subject.stack.text_level
    known = {word for symbol in subject.in_use[level] for word in subject.name(level, symbol).split()}
    read = fold if subject.stack.layers[level].name == "word" else str
    known = set(map(read, known))
    words = dict.fromkeys(sentence.split())
    unknown = [word for word in words if known.isdisjoint([read(word), read(word.strip(string.punctuation))])]
    if subject.ngrams or UNLISTED in known:
        unknown = [word for word in unknown if not parser.can_spell(word.strip(string.punctuation))]
    return result, unknown
