"""How HTK's Standard Lattice Format spells words."""

import re

from hsearch.lattice.lattice import NO_SYMBOL, Symbol

_NO_WORD = re.compile(r"!(NULL|ENTER|EXIT|SENT_START|SENT_END)|</?s>|")
_FILLER = re.compile(r"<sil>|!SIL(ENCE)?|\[.+\]|\+\+.+\+\+")


def escape(text: str) -> str:
    """What a reader might split at, or take for a quote, goes behind a backslash."""
    escaped = re.sub(r"""[\\"]|^'""", r"\\\g<0>", text)
    return re.sub(
        r"[\s\0-\x1f]", lambda space: "".join(f"\\{byte:03o}" for byte in space[0].encode()), escaped
    )


def spell(symbol: Symbol) -> str:
    """To other tools a filler is no word, so they charge it no penalty and keep it out of histories."""
    escaped = escape(symbol.text)
    if symbol.filler:
        return f"W=!NULL filler={escaped}" if escaped else "W=!NULL"
    return f"W=\\{escaped}" if symbol_of(escaped).filler else f"W={escaped}"


def unescape(value: str) -> str:
    """HTK writes a byte beyond ASCII as three octal digits. Bytes that are not UTF-8 raise a ValueError."""
    if len(value) > 1 and value[0] == value[-1] == '"':
        value = value[1:-1]
    if "\\" not in value:
        return value
    return re.sub(
        rb"\\(?:([0-3][0-7]{2})|(.))", lambda found: found[2] or bytes([int(found[1], 8)]), value.encode()
    ).decode()


def symbol_of(value: str) -> Symbol:
    return NO_SYMBOL if _NO_WORD.fullmatch(value) else Symbol(unescape(value), bool(_FILLER.fullmatch(value)))
