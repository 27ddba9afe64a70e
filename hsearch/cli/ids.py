"""Ids as the names of files. An id may hold anything, and two inputs may have the same one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from hsearch.cli import console

_LONGEST_STEM_BYTES = 200  # file systems take 255, with the suffix and that of a partial file
_UNSAFE_IN_NAME = re.compile(r'[%/\\:*?"<>|\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I)


def file_stem(name: str) -> str:
    """What would lead out of the folder, or what some system refuses, is spelled as in a URL."""
    stem = _UNSAFE_IN_NAME.sub(lambda mark: f"%{ord(mark[0]):02X}", name) or "%"
    if len(encoded := stem.encode(errors="backslashreplace")) <= _LONGEST_STEM_BYTES:
        return stem
    import hashlib  # it loads OpenSSL

    digest = hashlib.blake2b(encoded, digest_size=6).hexdigest()
    return f"{encoded[: _LONGEST_STEM_BYTES - len(digest) - 1].decode(errors='ignore')}-{digest}"


def file_key(name: str) -> str:
    """Some file systems ignore case and composition."""
    return unicodedata.normalize("NFD", file_stem(name).casefold())


def distinct[Item](
    pairs: Iterable[tuple[str, Item]], key: Callable[[str], str]
) -> Iterator[tuple[str, Item]]:
    """Adds ~2, ~3 and so on to an id whose key is taken."""
    uses: Counter[str] = Counter()
    for name, item in pairs:
        own = name
        while uses[key(own)]:
            uses[key(name)] += 1
            own = f"{name}~{uses[key(name)]}"
        uses[key(own)] = 1
        if own != name:
            console.warn(f"the id '{name}' is taken, so this input is written as '{own}'")
        yield own, item
