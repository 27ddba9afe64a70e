"""The text of a grammar to tokens. A word is a keyword only where it stands as one."""

import bisect
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hsearch.errors import GrammarError, Place

END = "$END"
QUOTE_IT = "put the symbol in double quotes"
POSITIONS = ("first", "last", "only", "inside")
STATEMENT_KEYWORDS = {
    **{keyword: keyword for keyword in ("level", "list", "class", "filler")},
    **dict.fromkeys(("include", "lexicon", "contexts"), "FILE_KEYWORD"),
    **dict.fromkeys(("scale", "penalty", "beam", "max_active"), "SETTING"),
}

# `\w` lacks marks, so a word takes all that is not ASCII, and `_check_letters` has the last say.
_WORD = r"(?:[^\s\x00-&(-/:-@\[-^`{-\x7f]++|-(?!>))++"
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_WEIGHT = r"/[^/\n;|]*+/"
# Long lists are made of such options. Taking a run of them as one token spares the parser most of its work.
_PHRASE = re.compile(
    rf"""\| \s*+ ({_WEIGHT})?+ \s*+
    ( (?: (?!SELF|_) (?:[\w'’]++|-(?!>))++ \s*+ )++ )
    (?: -> \s*+ ({_STRING} | [0-9]++(?:\.[0-9]++)?+) \s*+ )?+ (?=\|)""",
    re.VERBOSE,
)
_PHRASES = re.compile(f"(?:{_PHRASE.pattern}){{2,2000}}", re.VERBOSE)  # the matcher needs memory for each
_ESCAPE = re.compile(r'\\(["\\])')
_UNSPACED = re.compile(r"\S+")
_TOKEN = re.compile(
    rf"""(?:\s++|\#[^\n]*+)*+(?:
      (?P<DECIMAL>    -?[0-9]*+\.[0-9]++(?:[eE][-+]?[0-9]+)? | -?[0-9]++[eE]\+[0-9]+ )
    | (?P<COMBINER>   (?:sum|product|join)(?=\() )
    | (?P<reserved>   ngram(?=\() | (?:SELF|_)(?!{_WORD}) )
    | (?P<WORD>       {_WORD} )
    | (?P<STRING>     {_STRING} )
    | (?P<WEIGHT>     {_WEIGHT} )
    | (?P<COUNT>      \{{\s*[0-9]+\s*(?:,\s*[0-9]*\s*)?\}} )
    | (?P<HELPER>     <{_WORD}> )
    | (?P<LIST_CALL>  \${_WORD} )
    | (?P<CLASS_NAME> @{_WORD} )
    | (?P<sign>       -> | [|;=()\[\]{{}}:&+*^] )
    | (?P<stray>      . )
    )""",
    re.VERBOSE,
)
_JOINERS = "’\u200c\u200d"  # Persian and Indic words are spelled with zero-width joiners
_STRAY_FIXES = {
    '"': "close the string with '\"' on the same line",
    "“”„«»‘": 'use straight double quotes: "…"',
    "/": "a weight stands between two slashes, as in /0.5/; a comment starts with '#'",
    "<>": "a helper is one word in angle brackets, as in <digit>",
    "$": "a list's name follows the '$' at once, as in $rooms",
    "@": "a class's name follows the '@' at once, as in @vowel",
    "?": "an optional part stands in square brackets, as in [please]",
    ",": "separate alternatives with '|' and symbols with spaces; a count looks like {2,4}",
    "→–—": "type an arrow as '->' and a hyphen as '-'",
}


class Source:
    """A grammar's text, with what is needed to name a spot in it and to find the files that it names."""

    def __init__(self, text: str, name: str, folder: Path) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.name = name
        self.folder = folder
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect.bisect(self._line_starts, offset)
        return Place(self.name, line, offset - self._line_starts[line - 1] + 1, self.text)

    def words(self, text: str, offset: int) -> list[tuple[str, Place]]:
        """Of a text that stands at this offset and holds only words and spaces."""
        return [(word[0], self.place(offset + word.start())) for word in _UNSPACED.finditer(text)]

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1


@dataclass(eq=False, slots=True)
class Token:
    """`type` is a terminal that hsg.lark declares, or else the sign or keyword itself."""

    type: str
    text: str
    offset: int
    source: Source
    run: str = ""  # all the text of PHRASES, of which messages show only the first bar

    @property
    def place(self) -> Place:
        return self.source.place(self.offset)

    @property
    def name(self) -> str:
        """The text without its quotes, brackets or leading sign."""
        if self.type == "WORD":
            return self.text
        if self.type == "STRING":
            return _ESCAPE.sub(r"\1", self.text[1:-1]) if "\\" in self.text else self.text[1:-1]
        return self.text.strip("<>$@")


def tokenize(source: Source) -> list[Token]:
    """The last token is END."""
    tokens = []
    offset = 0
    while match := _TOKEN.match(source.text, offset):
        kind = match.lastgroup or ""
        text, offset = match[kind], match.end()
        token = Token(text if kind in ("sign", "reserved") else kind, text, match.start(kind), source)
        if kind == "stray":
            raise _stray(source, token.offset)
        if text == "|" and (run := _PHRASES.match(source.text, token.offset)):
            token.type, token.run, offset = "PHRASES", run[0], run.end()
        elif not text.isascii() and kind not in ("STRING", "WEIGHT", "COUNT"):
            _check_letters(token)
        tokens.append(token)
    tokens.append(Token(END, "", tokens[-1].offset + len(tokens[-1].text) if tokens else 0, source))
    _mark_keywords(tokens)
    return tokens


def phrases(bar: Token) -> Iterator[tuple[Token | None, str, int, Token | None]]:
    """For each option in a PHRASES token: its weight, its words and their offset, and its value."""
    source = bar.source
    for phrase in _PHRASE.finditer(source.text, bar.offset, bar.offset + len(bar.run) + 1):
        weight, words, value = phrase.groups()
        yield (
            Token("WEIGHT", weight, phrase.start(1), source) if weight else None,
            words,
            phrase.start(2),
            Token("STRING" if value[0] == '"' else "DECIMAL", value, phrase.start(3), source)
            if value
            else None,
        )


def _check_letters(token: Token) -> None:
    if token.text.isalnum():
        return
    for offset, letter in enumerate(token.text, token.offset):
        if not (letter.isascii() or letter in _JOINERS or unicodedata.category(letter)[0] in "LMN"):
            raise _stray(token.source, offset)


def _stray(source: Source, offset: int) -> GrammarError:
    character = source.text[offset]
    if character.isprintable():
        shown, fix = f"'{character}'", QUOTE_IT
    else:
        shown, fix = (
            f"the invisible character U+{ord(character):04X}",
            "delete it, and save the file as UTF-8",
        )
    fix = next((advice for signs, advice in _STRAY_FIXES.items() if character in signs), fix)
    message = "this string is never closed" if character == '"' else f"{shown} cannot stand here"
    return GrammarError(message, source.place(offset), fix)


def _mark_keywords(tokens: list[Token]) -> None:
    """Give the words that stand as keywords their types. Each is known by a `;` or a brace near it."""
    blocks: list[str] = []
    _mark_statement(tokens, 0, blocks)
    for index, token in enumerate(tokens):
        if token.type == "{":
            opens_level = index >= 2 and tokens[index - 2].type == "level"
            opens_graph = not opens_level and tokens[index - 1].text == "graph"
            if opens_graph:
                tokens[index - 1].type = "graph"
            blocks.append("graph" if opens_graph else "level")
        elif token.type == "}":
            if not blocks or blocks.pop() == "graph":
                continue
        elif token.type != ";":
            continue
        _mark_statement(tokens, index + 1, blocks)


def _mark_statement(tokens: list[Token], index: int, blocks: list[str]) -> None:
    first = tokens[index]
    second, third = [*(token.text for token in tokens[index + 1 : index + 3]), "", ""][:2]
    if blocks[-1:] == ["graph"]:
        if first.text == "final":
            first.type = "final"
    elif first.text == "start" and not blocks and second != "when":
        first.type = "start"
    # No context starts with these signs, so `list when = …` and `filler when /0.1/` name the word.
    elif second == "when" and not (first.text in STATEMENT_KEYWORDS and third[:1] in "=/;{"):
        _mark_context(tokens, index + 1)
    elif second != "=":
        first.type = STATEMENT_KEYWORDS.get(first.text, first.type)
    if first.type == "SELF" and second in ("=", "when"):
        first.type = "WORD"


def _mark_context(tokens: list[Token], when: int) -> None:
    """Mark `when`, and the keywords of a closing `at first of word`."""
    tokens[when].type = "when"
    end = next(i for i in range(when, len(tokens)) if tokens[i].type in ("=", "WEIGHT", ";", END))
    if end - when > 5:
        at, position, of = tokens[end - 4 : end - 1]
        if (at.text, of.text) == ("at", "of") and position.text in POSITIONS:
            at.type, position.type, of.type = "at", "POSITION", "of"
