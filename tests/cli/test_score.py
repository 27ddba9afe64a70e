from pathlib import Path

import pytest


@pytest.fixture
def score(hsearch):
    def run(reference, hypotheses, *options):
        Path("text").write_bytes(reference.encode())
        Path("heard").write_bytes(hypotheses.encode())
        return hsearch("score", "text", "heard", *options)

    return run


def test_each_kind_of_error_is_counted(score):
    outcome = score(
        "a ONE TWO THREE\nb FOUR FIVE SIX\nc SEVEN\nd EIGHT\n",
        "d eight\nc oh oh seven oh\nb five\na one too three\n",
    )
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out == (
        "WER 75.00% (6 / 8 words; substitutions 1, deletions 2, insertions 3)\nSER 75.00% (3 / 4 sentences)\n"
    )


def test_spelling_and_layout_are_no_errors(score):
    reference = "\ufeffa\tI’D  LIKE CAFE\u0301 \r\n\r\nb\r\n"
    [counts] = score(reference, "a i'd like café\nb", "--json").objects
    assert (counts["wer"], counts["words"], counts["sentences"], counts["missing"]) == (0, 3, 2, [])


def test_unpaired_ids_are_reported(score):
    outcome = score("a one\nb two three\n", "a one\nz four\n", "--json")
    [counts] = outcome.objects
    assert (counts["errors"], counts["deletions"]) == (2, 2)
    assert (counts["missing"], counts["unexpected"]) == (["b"], ["z"])
    assert outcome.err.splitlines() == [
        "hsearch: warning: no hypothesis, so counted as deleted: b",
        "hsearch: warning: no reference, so left out: z",
    ]


def test_json_lines_against_a_data_folder(hsearch):
    Path("text").write_text("a one two\nb three\n")
    Path("heard").write_text(
        '{"id": "a", "status": "match", "text": "one two"}\n{"id": "b", "status": "error", "text": ""}\n'
    )
    [counts] = hsearch("score", ".", "heard", "--json").objects
    assert (counts["wer"], counts["ser"], counts["missing"]) == (1 / 3, 1 / 2, ["b"])


@pytest.mark.parametrize(
    ("reference", "hypotheses", "cause"),
    [
        ("a one\n\na two\n", "a one\n", "text:3: 'a' comes twice"),
        ("a one\n", '{"id": "a", "te', "heard:1: expected a whole JSON object"),
        ("a one\n", '{"id": "a"}', "heard:1: expected a whole JSON object"),
        ("a\n", "a one\n", "text has no words"),
    ],
)
def test_bad_transcripts_are_refused(score, reference, hypotheses, cause):
    outcome = score(reference, hypotheses)
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err


def test_a_missing_file_is_named(hsearch):
    outcome = hsearch("score", "absent", "absent")
    assert outcome.status == 1
    assert "absent" in outcome.err
