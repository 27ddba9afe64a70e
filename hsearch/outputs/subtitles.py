"""Cues as SubRip (SRT) and WebVTT."""

import html
import re
from collections.abc import Iterator

from hsearch.outputs.cues import Cue, CueLimits, to_cues
from hsearch.outputs.tiers import Results

# SRT has no escapes, yet players read tags, codes and arrows into it. An unseen joiner spoils them.
_STARTS_SRT_MARKUP = re.compile(r"[<{\\]|&(?=#?\w+;)|--(?=>)")
_WORD_JOINER = "\u2060"


def to_srt(results: Results, limits: CueLimits | None = None) -> str:
    return "".join(srt_blocks(results, limits))


def to_vtt(results: Results, limits: CueLimits | None = None) -> str:
    return "".join(vtt_blocks(results, limits))


def srt_blocks(results: Results, limits: CueLimits | None = None) -> Iterator[str]:
    for number, cue in enumerate(to_cues(results, limits), 1):
        text = _STARTS_SRT_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", "\n".join(cue.lines))
        yield f"{number}\n{_times(cue, ',')}\n{text}\n\n"


def vtt_blocks(results: Results, limits: CueLimits | None = None) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for cue in to_cues(results, limits):
        # Players that convert WebVTT to SubStation would obey its codes.
        text = html.escape("\n".join(cue.lines), quote=False).replace("{\\", "{" + _WORD_JOINER + "\\")
        yield f"{_times(cue, '.')}\n{text}\n\n"


def _times(cue: Cue, decimal_mark: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        return (
            f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{decimal_mark}{milliseconds:03}"
        )

    return f"{clock(cue.start)} --> {clock(cue.end)}"
