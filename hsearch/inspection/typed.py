"""Parses a typed sentence, and tells which of its words a grammar lacks."""

import string
from collections.abc import Mapping

from hsearch.grammar.words import fold
from hsearch.inspection.subject import ListSource, Subject, choose_model
from hsearch.models.loading import GrammarSource, ModelSource
from hsearch.search.result import Result
from hsearch.search.sentences import SentenceParser


def check_sentence(
    grammar: GrammarSource,
    sentence: str,
    model: ModelSource | None = None,
    *,
    lists: Mapping[str, ListSource] | None = None,
) -> tuple[Result, list[str]]:
    """The result that decoding would give, and, if there is no match, the words that occur nowhere."""
    model = choose_model(grammar, model)
    subject = Subject(grammar, model, lists or {})
    parser = SentenceParser(grammar, model)
    subject.fill_lists_of(parser)
    result = parser.parse(sentence)
    if result.status == "match":
        return result, []
    level = subject.stack.text_level
    known = {word for symbol in subject.in_use[level] for word in subject.name(level, symbol).split()}
    read = fold if subject.stack.layers[level].name == "word" else str
    known = set(map(read, known))
    words = dict.fromkeys(sentence.split())
    return result, [w for w in words if known.isdisjoint([read(w), read(w.strip(string.punctuation))])]
