"""The rules of jsgf.lark to a document, one method a rule."""

import re
from typing import ClassVar

from lark import Token

from hsearch.errors import GrammarError
from hsearch.grammar.standards.document import Reference
from hsearch.grammar.standards.parsing import Reader
from hsearch.grammar.syntax import Expression, HelperCall


class JsgfReader(Reader):
    rules_file = "jsgf.lark"
    statement_fix = "after '#JSGF V1.0;' and 'grammar name;' come 'import <other.*>;' and 'public <a> = b c;'"
    fixes: ClassVar = {
        "/": "a weight starts an alternative, as in /2/ yes | /1/ no",
        "<": "a rule's name is one word in angle brackets, as in <digit>",
        "{": "a tag follows what it belongs to, as in yes {1}",
        "}": "inside a tag, write a closing brace as \\}",
    }

    def name(self, name: Token) -> None:
        self.document.declare("name", name, self.place(name))

    def imported(self, name: Token) -> None:
        grammar, _, rule = name[1:-1].rpartition(".")
        if not (grammar and rule):
            fix = "write <grammar.rule>, or <grammar.*> for all its public rules"
            raise GrammarError("an import names a grammar and a rule", self.place(name), fix)
        self.document.imports.append(Reference(HelperCall(rule, self.place(name)), grammar, rule))

    def rule(self, public: Token | None, name: Token, body: Expression) -> None:
        if "." in name:
            raise GrammarError("a rule is defined by its simple name", self.place(name), "remove the dots")
        self.document.define(name[1:-1], bool(public), body, self.place(name))

    def reference(self, name: Token) -> Expression:
        grammar, _, rule = name[1:-1].rpartition(".")
        place = self.place(name)
        return self.document.special(name[1:-1], place) or self.document.reference(grammar, rule, place)

    def loop(self, body: Expression, sign: Token) -> Expression:
        return self.document.repeat(body, int(sign == "+"), None, self.place(sign))

    def tagged(self, body: Expression, tag: Token) -> Expression:
        text = re.sub(r"\\([{}\\])", r"\1", tag[1:-1])
        return self.document.sequence([body, self.document.tag(text, self.place(tag))])
