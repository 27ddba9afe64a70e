"""The XML form of SRGS 1.0 to a document. Expat opens nothing by itself, and entities are refused."""

import re
import warnings
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from hsearch.errors import GrammarError, HsearchWarning, Place, suggest
from hsearch.grammar.limits import MAX_NESTING
from hsearch.grammar.mistakes import too_deep
from hsearch.grammar.standards.document import Document, read_weight
from hsearch.grammar.syntax import Expression
from hsearch.grammar.tokens import Source

_SRGS = "http://www.w3.org/2001/06/grammar"
_XML = "http://www.w3.org/XML/1998/namespace "
_EXPANSIONS = ["item", "one-of", "ruleref", "token", "tag"]
_ATTRIBUTES = {
    "grammar": ["version", "mode", "root", "tag-format"],
    "rule": ["id", "scope"],
    "item": ["repeat", "repeat-prob", "weight"],
    "ruleref": ["uri", "special", "type"],
}
_DECLARATIONS = {_XML + "lang": "language", _XML + "base": "base"}


@dataclass
class _Text:
    offset: int
    pieces: list[str]


@dataclass
class _Element:
    namespace: str
    name: str
    attributes: dict[str, str]
    place: Place
    content: list[_Element | _Text] = field(default_factory=list)

    def required(self, attribute: str) -> str:
        if not self.attributes.get(attribute):
            raise GrammarError(f"this <{self.name}> has no {attribute}", self.place, f'add {attribute}="…"')
        return self.attributes[attribute]


def _parse(source: Source) -> _Element:
    parser = expat.ParserCreate(namespace_separator=" ")
    opened = [_Element("", "", {}, source.place(0))]

    def offset() -> int:
        return source.offset(parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

    def start(name: str, attributes: dict[str, str]) -> None:
        namespace, _, name = name.rpartition(" ")
        element = _Element(namespace, name, attributes, source.place(offset()))
        if len(opened) > MAX_NESTING:
            raise too_deep(element.place)
        opened[-1].content.append(element)
        opened.append(element)

    def add_text(piece: str) -> None:
        content = opened[-1].content
        if content and isinstance(content[-1], _Text):
            content[-1].pieces.append(piece)
        else:
            content.append(_Text(offset(), [piece]))

    def refuse_entity(name: str, *_: object) -> NoReturn:
        message = f"the entity '{name}' is refused: entities are neither expanded nor loaded"
        raise GrammarError(message, source.place(offset()), "write its text in its place, or make it a rule")

    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _: opened.pop()
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    # The text is decoded already, and with its declaration blanked out it may begin with an empty line.
    text = re.sub(r"\A\s*<\?xml\s[^>]*\?>", lambda found: re.sub(".", " ", found[0]), source.text)
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        fix = "write & as &amp; and < as &lt;, and put attributes in straight quotes"
        if len(opened) > 1 and "token" not in str(error):
            fix = f"the <{opened[-1].name}> of line {opened[-1].place.line} is still open"
        message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise GrammarError(message, source.place(offset()), fix) from None
    return next(element for element in opened[0].content if isinstance(element, _Element))


class XmlReader:
    def __init__(self, document: Document) -> None:
        self.document = document

    def read(self) -> None:
        grammar = _parse(self.document.source)
        if (grammar.namespace, grammar.name) != (_SRGS, "grammar"):
            fix = f'the outermost element is <grammar xmlns="{_SRGS}" version="1.0" xml:lang="en-US">'
            raise GrammarError("this is not in the namespace of SRGS grammars", grammar.place, fix)
        _check_attributes(grammar)
        if grammar.attributes.get("version") != "1.0":
            raise GrammarError("this is not version 1.0 of SRGS", grammar.place, 'write version="1.0"')
        for name, value in grammar.attributes.items():
            self.document.declare(_DECLARATIONS.get(name, name), value, grammar.place)
        for element in self._elements(grammar, ["rule", "lexicon", "meta", "metadata", "tag"]):
            if element.name == "rule":
                self._rule(element)
            elif element.name == "lexicon":
                self.document.skip_lexicon(element.required("uri"), element.place)
            elif element.name == "meta" and element.attributes.get("name") == "base":
                self.document.declare("meta base", element.required("content"), element.place)

    def _elements(self, parent: _Element, allowed: list[str]) -> list[_Element]:
        """The content of an element that holds no tokens."""
        elements = []
        for child in _content(parent, allowed):
            if isinstance(child, _Element):
                elements.append(child)
            elif words := re.search(r"\S+", "".join(child.pieces)):
                place = self.document.source.place(child.offset + words.start())
                fix = "put it in an <item>" if parent.name == "one-of" else "remove it"
                raise GrammarError(f"text cannot stand directly in <{parent.name}>", place, fix)
        return elements

    def _rule(self, rule: _Element) -> None:
        scope = rule.attributes.get("scope", "private")
        if scope not in ("public", "private"):
            raise GrammarError(f"there is no scope '{scope}'", rule.place, "use public or private")
        items = self._items(rule, [*_EXPANSIONS, "example"])
        if not items:
            raise GrammarError("this rule is empty", rule.place, "write <item/> for nothing")
        body = self.document.sequence(items)
        self.document.define(rule.required("id"), scope == "public", body, rule.place)

    def _items(self, parent: _Element, allowed: list[str]) -> list[Expression]:
        items = []
        for child in _content(parent, allowed):
            if isinstance(child, _Text):
                items += self._tokens(child)
            elif child.name != "example":
                items.append(self._expansion(child))
        return items

    def _tokens(self, text: _Text) -> list[Expression]:
        tokens = []
        for token in re.finditer(r'"[^"]*"|[^\s"]+|"', "".join(text.pieces)):
            place = self.document.source.place(text.offset + token.start())
            if token[0] == '"':
                raise GrammarError("this token is never closed", place, "end it with '\"'")
            tokens.append(self.document.words(token[0].strip('"'), place))
        return tokens

    def _expansion(self, element: _Element) -> Expression:
        document, attributes, place = self.document, element.attributes, element.place
        if element.name == "item":
            body = document.sequence(self._items(element, _EXPANSIONS))
            if "repeat" not in attributes:
                return body
            return document.counted(body, attributes["repeat"], attributes.get("repeat-prob"), place)
        if element.name == "one-of":
            options = [
                (read_weight(item.attributes.get("weight", "1"), item.place), self._expansion(item))
                for item in self._elements(element, ["item"])
            ]
            if not options:
                raise GrammarError("this <one-of> is empty", place, "give it an <item>")
            return document.choice(options, place)
        if element.name == "ruleref":
            return self._reference(element)
        text = "".join(p for child in _content(element, []) if isinstance(child, _Text) for p in child.pieces)
        return document.tag(text, place) if element.name == "tag" else document.words(text, place)

    def _reference(self, element: _Element) -> Expression:
        attributes, place = element.attributes, element.place
        self._elements(element, [])
        if "special" not in attributes:
            file, _, rule = element.required("uri").partition("#")
            return self.document.reference(file, rule, place, attributes.get("type"))
        special = self.document.special(attributes["special"], place)
        if not special or "uri" in attributes:
            fix = "give it either a uri, or NULL, VOID or GARBAGE as special"
            raise GrammarError("this <ruleref> names no one rule", place, fix)
        return special


def _content(parent: _Element, allowed: list[str]) -> list[_Element | _Text]:
    """Without the elements of other namespaces."""
    content = []
    for child in parent.content:
        if isinstance(child, _Element):
            if child.namespace not in (_SRGS, ""):
                message = (
                    f"{child.place}: <{child.name}> is not SRGS, so it is skipped with all that it holds"
                )
                warnings.warn(message, HsearchWarning, stacklevel=2)
                continue
            if child.name not in allowed:
                fix = suggest(child.name, allowed, f"it can hold: {', '.join(allowed) or 'no elements'}")
                raise GrammarError(f"<{child.name}> cannot stand in <{parent.name}>", child.place, fix)
            _check_attributes(child)
        content.append(child)
    return content


def _check_attributes(element: _Element) -> None:
    """A misspelt `repeat` would otherwise change the language unseen."""
    known = _ATTRIBUTES.get(element.name)
    for name in element.attributes:
        if known and " " not in name and name not in known:
            fix = suggest(name, known, f"it can have: {', '.join(known)}")
            raise GrammarError(f"<{element.name}> has no attribute '{name}'", element.place, fix)
