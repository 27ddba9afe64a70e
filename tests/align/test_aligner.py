import gc
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.cli.main import main
from hsearch.collector import collection_paused
from hsearch.data_folder import read_recordings
from hsearch.evaluation import read_transcripts
from hsearch.result.nodes import FlatTree

AUDIO = Path(__file__).parents[2] / "examples/audio"
TIMER = AUDIO / "timer.flac"
TEXTS = read_transcripts(AUDIO)
LETTERS = ["<blank>", "|", *"abcdefghijklmnopqrstuvwxyz'"]
UNSAID = "Nobody ever spoke these purple elephants, although seventeen judges wished otherwise. "


@pytest.fixture(scope="module")
def aligner():
    return hsearch.Aligner()


def words(alignment):
    return alignment.segments("word", fillers=False)


def flags(alignment):
    return [(flag.kind, flag.text, flag.index) for flag in alignment.flags]


def spelled(text):
    """CTC outputs with two frames a letter, of which the second is blank."""
    columns = [column for letter in text.replace(" ", "|") for column in (LETTERS.index(letter), 0)]
    return np.where(np.eye(len(LETTERS))[columns], 0.0, -15.0)


def test_correct_transcripts_come_back_whole(aligner):
    for name, text in TEXTS.items():
        alignment = aligner.align(AUDIO / f"{name}.flac", text)
        assert (alignment.text, alignment.marked_text, alignment.flags) == (text, text, [])
        assert [word.symbol for word in words(alignment)] == text.split()


def test_times_at_every_level_are_the_decoders(aligner):
    decoded = hsearch.Decoder(hsearch.Grammar.parse(f"start = {TEXTS['timer']};")).decode(TIMER)
    aligned = aligner.align(TIMER, TEXTS["timer"])
    for level in decoded.levels:
        own, theirs = (
            [(node.symbol, node.start) for node in result.segments(level)] for result in (aligned, decoded)
        )
        assert own == theirs
    assert [node.to_dict() for node in aligned.branches()] == aligned.to_dict()["tree"]
    assert pickle.loads(pickle.dumps(aligned)).to_dict() == aligned.to_dict()


def test_results_keep_the_writers_spelling(aligner):
    text = "“Set a tymer—for 25 MINUTES” – !"
    alignment = aligner.align(TIMER, f"\ufeff{text}\r\n")
    assert (alignment.text, alignment.flags) == (text, [])
    assert [word.symbol for word in words(alignment)] == ["“Set", "a", "tymer—", "for", "25", "MINUTES”"]
    assert "".join(phone.symbol for phone in words(alignment)[4].children).endswith("FAYV")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("set a timer for elephants twenty five minutes", [("missing", "elephants", 4)]),
        ("set a timer for minutes", [("extra", "", 4)]),
        ("set a timer 你好 for twenty five minutes", [("unknown", "你好", 3)]),
        (f"set a timer {UNSAID * 12}for twenty five minutes", [("missing", (UNSAID * 12).strip(), 3)]),
    ],
    ids=["missing", "extra", "unknown", "paragraph"],
)
def test_differences_are_flagged_and_derail_nothing(aligner, text, expected):
    alignment, correct = aligner.align(TIMER, text), aligner.align(TIMER, TEXTS["timer"])
    assert flags(alignment) == expected
    assert words(alignment)[-1].start == pytest.approx(words(correct)[-1].start, abs=0.05)


def test_a_clip_is_found_in_a_long_text(aligner):
    alignment = aligner.align(TIMER, f"{UNSAID * 30}{TEXTS['timer']} {UNSAID * 30}")
    assert alignment.text == TEXTS["timer"]
    assert [(flag.kind, flag.index) for flag in alignment.flags] == [("missing", 0), ("missing", 337)]


def test_a_long_recording_survives_a_paragraph_on_either_side(aligner):
    clips = {name: soundfile.read(AUDIO / f"{name}.flac")[0] for name in TEXTS}
    written = [name for name in TEXTS if name != "digits"] * 2
    spoken = written + ["digits"] * 16 + written * 2
    part = " ".join(TEXTS[name] for name in written)
    audio = np.concatenate([clips[name] for name in spoken])
    alignment = aligner.align(audio, f"{part} {part} {UNSAID * 20}{part}")

    count = len(part.split())
    assert flags(alignment) == [("extra", "", count), ("missing", (UNSAID * 20).strip(), 2 * count)]
    starts = {
        name: [word.start for word in words(aligner.align(clips[name], TEXTS[name]))] for name in written
    }
    offsets = np.cumsum([0] + [len(clips[name]) / 16000 for name in spoken])
    expected = [offsets[place] + own for place, name in enumerate(spoken) for own in starts.get(name, [])]
    assert np.mean(np.abs(np.subtract([word.start for word in words(alignment)], expected)) < 0.05) > 0.95


def test_ctc_matrices_short_and_long():
    aligner = hsearch.Aligner(hsearch.CtcModel(LETTERS))
    alignment = aligner.align_scores(spelled("we saw two wonderful ducks"), "We never saw 2 ducks.")
    assert alignment.marked_text == "We [-never-] saw 2 [+…+] ducks."
    assert [word.start_frame for word in words(alignment)] == [0, 6, 14, 42]

    text = " ".join(np.random.default_rng(0).choice(UNSAID.lower().split()[:5], 900))
    alignment = aligner.align_scores(spelled(text), text)
    assert (alignment.text, alignment.flags) == (text, [])
    assert words(alignment)[-1].start_frame == 2 * (text.rindex(" ") + 1)


def test_a_decoder_lends_its_pronunciations_and_never_rejects():
    grammar = "start = go; level phrase { go = yes; } level word { gizmo = T AY M ER; }"
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar), reject=1)
    alignment = decoder.align(TIMER, "set a gizmo for twenty five minutes")
    assert [phone.symbol for phone in words(alignment)[2].children] == ["T", "AY", "M", "ER"]
    assert decoder.decode(TIMER).status == "no_match"


def test_a_grammar_that_spells_out_all_levels():
    grammar = hsearch.Grammar.parse("start = up; level word { up = a+; down = b+; } level state;")
    decoder = hsearch.Decoder(grammar, hsearch.Model(labels=["a", "b"]))
    alignment = decoder.align_scores(np.eye(2)[[1, 1, 0, 0, 0, 1]] * 9, "Down, up, down.")
    assert [word.start_frame for word in words(alignment)] == [0, 2, 5]


def test_silence_and_empty_transcripts(aligner):
    for samples in (np.zeros(16000), np.zeros(0)):
        alignment = aligner.align(samples, "hello there")
        assert (alignment.status, flags(alignment)) == ("no_input", [("missing", "hello there", 0)])
    for text, message in (" … ", "no words"), ("你好", "can say no word"), ("a\0", "NUL"):
        with pytest.raises(hsearch.InputError, match=message):
            aligner.align(TIMER, text)


def test_the_command_takes_text_a_file_or_a_data_folder(capsys, tmp_path):
    assert main(["align", str(TIMER), "Set a timer for elephants 25 minutes."]) == 0
    assert capsys.readouterr().out == "timer Set a timer for [-elephants-] 25 minutes.\n"

    (tmp_path / "said.txt").write_text("Set a timer\nfor elephants 25 minutes.\n")
    assert main(["align", str(TIMER), str(tmp_path / "said.txt"), "--format", "ctm"]) == 0
    shown = capsys.readouterr()
    assert [line.split()[4] for line in shown.out.splitlines()] == [
        "Set",
        "a",
        "timer",
        "for",
        "25",
        "minutes.",
    ]
    assert "words not heard: 1" in shown.err

    assert main(["align", str(AUDIO), "--json"]) == 0
    results = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert {result["id"]: result["text"] for result in results} == TEXTS
    assert all(result["flags"] == [] and result["tree"][0]["children"] for result in results)


def test_the_command_names_what_is_lacking(capsys, tmp_path):
    assert main(["align", str(TIMER), "absent.txt"]) == 1
    assert "absent.txt" in capsys.readouterr().err
    (tmp_path / "some").write_text(f"timer {TEXTS['timer']}\n")
    assert main(["align", str(AUDIO), str(tmp_path / "some")]) == 1
    shown = capsys.readouterr()
    assert shown.out == f"timer {TEXTS['timer']}\n"
    assert "call: no line" in shown.err


def test_a_stray_sound_in_real_speech_raises_no_flag(aligner, shared):
    folder = shared / "data/an4/train"
    recordings, texts = dict(read_recordings(folder / "wav.scp")), read_transcripts(folder)
    for name in ("an25-flrp-b", "cen2-fnsv-b"):
        assert aligner.align(recordings[name], texts[name]).flags == []


def test_unsaid_words_at_the_end_leave_the_others_aligned(aligner):
    alignment = aligner.align(TIMER, "Set a timer for 25 seconds and then call mum.")
    assert alignment.text.startswith("Set a timer for 25")
    assert "missing" in {flag.kind for flag in alignment.flags}


@pytest.mark.parametrize(
    "text",
    [
        "Set a timer for—25 minutes",
        "Set a timer for...25 minutes",
        "Set a timer—“for 25 minutes”",
        "Set a timer–for 25 minutes",
        "Set a ti\xadmer for 25 minutes",
    ],
)
def test_typography_changes_no_word(aligner, text):
    alignment = aligner.align(TIMER, text)
    assert (alignment.text, len(words(alignment)), alignment.flags) == (text, 6, [])


def test_bytes_that_are_not_text_are_refused(aligner):
    with pytest.raises(hsearch.InputError, match="UTF-8"):
        aligner.align(TIMER, "caf\udce9 timer")


@pytest.mark.parametrize("name", ["my notes.txt", "notes/timer.tx"])
def test_a_mistyped_file_name_is_not_aligned(capsys, name):
    assert main(["align", str(TIMER), name]) == 1
    assert name in capsys.readouterr().err


@pytest.mark.parametrize("output", ["timer.txt", ""])
def test_the_output_does_not_replace_the_transcript(capsys, tmp_path, output):
    (transcript := tmp_path / "timer.txt").write_text(TEXTS["timer"])
    assert main(["align", str(TIMER), str(transcript), "-o", str(tmp_path / output)]) == 2
    assert "is an input" in capsys.readouterr().err
    assert transcript.read_text() == TEXTS["timer"]


def test_an_archive_of_one_matrix_takes_a_line_with_its_id(capsys, tmp_path):
    tokens, archive, lines = (tmp_path / name for name in ("tokens.txt", "one.npz", "lines.txt"))
    tokens.write_text("\n".join(LETTERS))
    np.savez(archive, first=spelled("good day"))
    lines.write_text("other bad night\nfirst good day\n")
    assert main(["align", str(archive), str(lines), "--model", f"ctc:{tokens}"]) == 0
    assert capsys.readouterr().out == "first good day\n"


def test_a_compiled_grammar_lends_its_pronunciations(tmp_path):
    (tmp_path / "own.dict").write_text("widget M IH1 N AH0 T S\n")
    source = 'start = gizmo widget; level word { gizmo = T AY M (ER | OY); lexicon "own.dict"; }'
    hsearch.compile_grammar(hsearch.Grammar.parse(source, tmp_path), tmp_path / "own.hsc")
    found = words(hsearch.Decoder(tmp_path / "own.hsc").align(TIMER, "set a gizmo for twenty five widget"))
    spoken = {word.symbol: " ".join(phone.symbol for phone in word.children) for word in found}
    assert (spoken["gizmo"], spoken["widget"]) == ("T AY M ER", "M IH N AH T S")


def test_a_compiled_grammar_says_what_it_cannot_lend(tmp_path):
    grammar = hsearch.Grammar.parse("start = set a; level word { a when set _ = EY; }")
    hsearch.compile_grammar(grammar, tmp_path / "own.hsc")
    with pytest.warns(hsearch.HsearchWarning, match="only plain rules"):
        assert hsearch.Aligner(grammar=tmp_path / "own.hsc").align(TIMER, TEXTS["timer"]).flags == []


def test_a_wrong_second_half_leaves_the_first_aligned(aligner, shared):
    folder = shared / "data/librispeech/dev-clean-160"
    recordings, texts = dict(read_recordings(folder / "wav.scp")), read_transcripts(folder)
    names = list(recordings)[::4]
    place = names.index("3853-163249-0007")
    said, other = texts[names[place]].split(), texts[names[place - 1]].split() * 9
    half = len(said) // 2
    alignment = aligner.align(recordings[names[place]], " ".join(said[:half] + other[: len(said) - half]))
    assert alignment.text.split() == said[:half]


@pytest.mark.parametrize("level", [0, 10])
def test_long_silence_is_not_extra_speech(aligner, level):
    speech, rate = soundfile.read(TIMER, dtype="int16")
    noise = np.random.default_rng(0).normal(0, level, 32 * rate).astype(np.int16)
    for parts in ([noise, speech], [speech, noise]):
        assert aligner.align(np.concatenate(parts), TEXTS["timer"], rate).flags == []


def test_a_long_recording_keeps_no_pieces_and_new_words_can_follow_it(aligner):
    samples, rate = soundfile.read(TIMER, dtype="int16")
    gc.collect()
    with collection_paused():
        before = sum(isinstance(own, FlatTree) for own in gc.get_objects())
        aligned = aligner.align(np.tile(samples, 12), "Set a tymer for 25 minutes. " * 12, rate)
        assert sum(isinstance(own, FlatTree) for own in gc.get_objects()) == before + 1
    assert not aligned.flags
    assert not aligner.align(TIMER, "Set a tymur for 25 minutes.").flags
