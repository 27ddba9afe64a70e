"""The judge for tasks that have transcripts."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.comparison import Judge
from benchmarks.contenders import Answer
from hsearch.evaluation import count_errors, read_transcripts


def word_error_rate(folder: Path) -> Judge:
    transcripts = read_transcripts(folder)

    def judge(answers: Mapping[str, Answer]) -> float:
        references = {name: transcripts[name] for name in answers}
        return count_errors(references, {name: answer.text for name, answer in answers.items()}).wer

    return judge
