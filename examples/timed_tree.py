"""Show when each word, syllable and phone was spoken."""

from pathlib import Path

import hsearch

HERE = Path(__file__).parent


def show(node: hsearch.Node, depth: int = 0) -> None:
    print(f"{node.start:5.2f} {node.end:5.2f}  {'    ' * depth}{node.level} {node.symbol}")
    if node.level != "phone":
        for child in node.children:
            show(child, depth + 1)


result = hsearch.Decoder(HERE.parent / "grammars/syllables.hsg").decode(HERE / "audio/groceries.flac")
for word in result.tree:
    if not word.filler:
        show(word)
