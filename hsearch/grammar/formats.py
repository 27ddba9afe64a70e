"""Reads a grammar file in its own encoding, and tells which format a text is in."""

import codecs
import os
import re
import warnings
from enum import Enum
from pathlib import Path

from hsearch.errors import GrammarError, HsearchWarning, Place
from hsearch.files import read_bytes, read_text
from hsearch.grammar.limits import MAX_GRAMMAR_BYTES
from hsearch.grammar.tokens import Source


class Format(Enum):
    HSG = "hsg"
    JSGF = "JSGF"
    ABNF = "SRGS in ABNF"
    XML = "SRGS in XML"
    FSG = "FSG"


# Sphinx-4 takes JSGF without a header, so such files are about.
_BEGINNINGS = {
    Format.JSGF: r"(?is)\s*+(?:#JSGF ?v?\s*\d|(?:\s|//[^\n]*+|/\*.*?\*/)*+grammar\s+(?!when\b)[^\s;=]+\s*;)",
    Format.ABNF: r"(?i)\s*+#ABNF\s*[\d;]",
    Format.XML: r"\s*+<(?:\?xml|!|(?:\w+:)?grammar(?:\s|>(?!\s*=)))",
    Format.FSG: r"(?:\s|#[^\n]*+)*+FSG_BEGIN\b(?!\s*=)",
}
_BY_SUFFIX = {
    **dict.fromkeys((".jsgf", ".jgram"), Format.JSGF),
    **dict.fromkeys((".abnf", ".srgs"), Format.ABNF),
    **dict.fromkeys((".grxml", ".xml"), Format.XML),
    ".fsg": Format.FSG,
}
_DECLARATION = rb"""(?i)\s*(?:#(?:JSGF|ABNF) *v? *[\d.]+ +|<\?xml[^>]*encoding\s*=\s*["'])([\w.:-]+)"""
# Editors save as UTF-8 and leave the header alone. Text in these encodings is hardly ever valid UTF-8.
_YIELDS_TO_UTF8 = ("iso8859", "cp125", "cp437", "cp85", "cp866", "koi8", "mac-", "ascii", "utf-16", "utf-32")


def format_of(source: Source) -> Format:
    """By the text's beginning; or else by the suffix, so that the right parser explains what is wrong."""
    for form, beginning in _BEGINNINGS.items():
        if re.match(beginning, source.text):
            return form
    suffix = Path(source.name).suffix.lower()
    if suffix == ".gram":
        fix = "begin it with '#JSGF V1.0;' or, for SRGS, '#ABNF 1.0;'"
        raise GrammarError("this grammar has no header", source.place(0), fix)
    return _BY_SUFFIX.get(suffix, Format.HSG)


def is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113, as Path's raises for a name that is too long


def read_source(path: Path, named_at: Place | None = None) -> Source:
    def error_type(message: str) -> GrammarError:
        return GrammarError(message, named_at)

    if path.suffix == ".hsg":
        text = read_text(path, error_type, MAX_GRAMMAR_BYTES)
    else:
        text = _decode(read_bytes(path, error_type, MAX_GRAMMAR_BYTES), path, named_at)
    return Source(text, str(path), path.absolute().parent)


def _decode(data: bytes, path: Path, named_at: Place | None) -> str:
    *preferred, last = _encodings(data)
    for encoding in preferred:
        try:
            return data.decode(encoding)
        except UnicodeError, LookupError:
            continue
    try:
        text = data.decode(last)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{path}:{line}: this is not {last.upper()} text; save the file as UTF-8"
        raise GrammarError(message, named_at) from None
    except UnicodeError, LookupError:
        message = f"{path}:1: the encoding '{last}' is unknown; save the file as UTF-8"
        raise GrammarError(message, named_at) from None
    if last == "latin-1":
        message = f"{path} is not UTF-8 and declares no encoding, so it is read as ISO-8859-1"
        warnings.warn(message, HsearchWarning, stacklevel=2)
    return text


def _encodings(data: bytes) -> list[str]:
    """Those to try, in order."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if not (declaration := re.match(_DECLARATION, data)):
        return ["utf-8", "latin-1"] if re.match(rb"\s*#(JSGF|ABNF)", data) else ["utf-8"]
    declared = declaration[1].decode()
    try:
        name = codecs.lookup("iso2022_jp" if declared.upper() == "JIS" else declared).name
    except LookupError:
        return ["utf-8", declared]
    return ["utf-8", name] if name.startswith(_YIELDS_TO_UTF8) else [name, "utf-8", name]
