"""The rules of abnf.lark to a document, one method a rule."""

import re
from typing import ClassVar

from lark import Token

from hsearch.errors import GrammarError
from hsearch.grammar.standards.parsing import Reader
from hsearch.grammar.syntax import Expression


class AbnfReader(Reader):
    rules_file = "abnf.lark"
    statement_fix = (
        "declarations, as in 'language en-US;' and 'root $a;', come before rules, as in '$a = b c;'"
    )
    fixes: ClassVar = {
        "*": 'any number is written <0->, and the key "*"',
        "+": "one or more is written <1->",
        "?": "an optional part stands in square brackets, as in [please]",
        "/": "a weight starts an alternative, as in /2/ yes | /1/ no",
        "<": "a repeat follows what it repeats, as in a<2-4>",
        "}": "a tag that holds braces is written {!{ … }!}",
    }

    def read(self) -> None:
        source = self.document.source
        if not re.match(r"\s*#ABNF 1\.0(?: [\w.:-]+)?;[ \t]*(?:\n|$)", source.text):
            fix = "the first line is '#ABNF 1.0;' or, with an encoding, '#ABNF 1.0 UTF-8;', and nothing else"
            raise GrammarError("this is not the header of SRGS 1.0", source.place(0), fix)
        super().read()

    def setting(self, keyword: Token, value: Token) -> None:
        self.document.declare(str(keyword), value.strip("<>$"), self.place(keyword))

    def lexicon(self, uri: Token, _media_type: Token | None = None) -> None:
        self.document.skip_lexicon(uri[1:-1], self.place(uri))

    def meta(self, name: Token, content: Token) -> None:
        if name[1:-1] == "base":
            self.document.declare("meta base", content[1:-1], self.place(name))

    def rule(self, scope: Token | None, name: Token, body: Expression) -> None:
        self.document.define(name[1:], scope == "public", body, self.place(name))

    def reference(self, name: Token) -> Expression:
        place = self.place(name)
        return self.document.special(name[1:], place) or self.document.reference("", name[1:], place)

    def external(self, uri: Token, media_type: Token | None) -> Expression:
        file, _, rule = uri[2:-1].partition("#")
        return self.document.reference(file, rule, self.place(uri), media_type[1:-1] if media_type else None)

    def tag(self, tag: Token) -> Expression:
        return self.document.tag(tag[3:-3] if tag.startswith("{!{") else tag[1:-1], self.place(tag))

    def repeat(self, body: Expression, repeat: Token) -> Expression:
        counts, slash, probability = repeat[1:-1].strip().removesuffix("/").partition("/")
        return self.document.counted(body, counts, probability if slash else None, self.place(repeat))
