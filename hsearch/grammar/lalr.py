"""Lark's parsers. Their tables take far longer to build than most grammars to parse, so they are cached."""

import json
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from hsearch.blob import Blob, pack_strings, unpack_strings
from hsearch.cache import cached


def load_parser(path: Path, lexer: str, transformer: object = None) -> lark.Lark:
    """For the rule `file` of a `.lark` file, which may import from those beside it."""

    def build() -> Blob:
        parser = lark.Lark.open(str(path), parser="lalr", lexer=lexer, start="file")
        return pack_strings([json.dumps(parser.memo_serialize([TerminalDef, Rule]))])

    # Lark's own cache would unpickle what it finds.
    sources = [*sorted(path.parent.glob("*.lark")), Path(lark.__file__)]
    (text,) = unpack_strings(cached(f"{path.stem}-{lexer}-parser-1", sources, build))
    data, memo = json.loads(text, object_hook=_with_numbers_as_keys)
    data["options"]["transformer"] = transformer
    return lark.Lark.load({"data": data, "memo": memo})


def _with_numbers_as_keys(table: dict[str, Any]) -> dict[str | int, Any]:
    return {int(key) if key.isdigit() else key: value for key, value in table.items()}
