"""Results in the formats of other programs. Each function takes a result, or the utterances of one input."""

from hsearch.outputs.cues import Cue, CueLimits, to_cues
from hsearch.outputs.spectrogram import draw_result
from hsearch.outputs.subtitles import to_srt, to_vtt
from hsearch.outputs.tables import to_ctm, to_textgrid

__all__ = ["Cue", "CueLimits", "draw_result", "to_ctm", "to_cues", "to_srt", "to_textgrid", "to_vtt"]
