import math
import random
from collections import Counter
from itertools import product

import pytest

from hsearch import GrammarError
from hsearch.cli.main import main
from hsearch.lm import is_ngram_file, read_ngram, write_arpa
from hsearch.network.ngrams import load_ngram


def zipf_text(sentence_count, word_count):
    rng, ranks = random.Random(0), range(1, word_count + 1)
    words, weights = [f"w{rank}" for rank in ranks], [rank**-1.3 for rank in ranks]
    return "\n".join(
        " ".join(rng.choices(words, weights, k=rng.randint(1, 8))) for _ in range(sentence_count)
    )


@pytest.fixture
def estimated(write):
    def estimate(text, order):
        path = write(text)
        write_arpa(read_ngram(path, order), path)
        return load_ngram(path)

    return estimate


def test_a_bigram_worked_out_on_paper(estimated):
    # a, b and </s> follow 1, 1 and 2 different words; the discounts of 0.5 and 1 free half of every count.
    a = b = 0.5 / 4 + 0.5 / 3
    end = 1 / 4 + 0.5 / 3
    tables = estimated("a b\na\n", 2)
    assert math.exp(tables.score("a b")) == pytest.approx((0.5 + a / 2) * (0.25 + b / 2) * (0.5 + end / 2))
    assert math.exp(tables.score("b a")) == pytest.approx(b / 2 * a / 2 * (0.25 + end / 2))


def test_discounts_come_from_the_counts_of_counts(estimated):
    text = zipf_text(600, 2000)
    counts = Counter(text.split()) + Counter({"</s>": 600})
    n = Counter(counts.values())
    y = n[1] / (n[1] + 2 * n[2])
    discounts = {1: 1 - 2 * y * n[2] / n[1], 2: 2 - 3 * y * n[3] / n[2], 3: 3 - 4 * y * n[4] / n[3]}
    share = sum(discounts[min(count, 3)] for count in counts.values()) / len(counts)
    tables = estimated(text, 1)
    for word in tables.words:
        expected = (counts[word] - discounts[min(counts[word], 3)] + share) / counts.total()
        assert math.exp(tables.advance(tables.start, word)[0]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "text", ["yes", "go\n" * 50, "a a a a a a", zipf_text(400, 100)], ids=["word", "repeats", "run", "large"]
)
def test_probabilities_sum_to_one(estimated, text, order):
    tables = estimated(text, order)
    for history in (words for length in range(4) for words in product(tables.words[:2], repeat=length)):
        state = tables.start
        for word in history:
            state = tables.advance(state, word)[1]
        scores = [tables.finish(state), *(tables.advance(state, word)[0] for word in tables.words)]
        assert sum(map(math.exp, scores)) == pytest.approx(1, abs=1e-5)


def test_punctuation_case_and_blank_lines(write):
    typed = (
        "\ufeffCall Ada, please!\r\n\r\n“Don't call ADA” - (e-mail 'Ada').\r\n...\n<s> call  at 3.30? </s>"
    )
    plain = "call Ada please\nDon't call Ada e-mail Ada\ncall at 3.30\n"
    tables = load_ngram(write(typed))
    assert tables.words == ["3.30", "Ada", "at", "call", "don't", "e-mail", "please"]
    assert tables.blob.tobytes() == load_ngram(write(plain)).blob.tobytes()
    assert tables.order == 3
    assert not is_ngram_file(write(plain))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The cat.\nThe dog.\n- We saw the cat.", "cat dog saw the we"),
        ("Ada is in.\nAda is out.\nIs Ada in?", "Ada in is out"),
        ("I see.\nI'm in.\nA go.\nNASA is.\nYouTube is.", "I I'm NASA YouTube a go in is see"),
        ("Ada Lovelace\nGrace", "Ada Grace Lovelace"),
        ("B AE T\nK AE T", "AE B K T"),
    ],
)
def test_a_capital_that_only_opens_sentences_is_dropped(write, text, words):
    assert load_ngram(write(text)).words == words.split()


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no words"), (" ?\n\n", "no words"), (b"one\ncaf\xe9", ":2: this is not UTF-8")],
)
def test_mistakes(write, content, message):
    with pytest.raises(GrammarError, match=message):
        read_ngram(write(content))


def test_the_command_estimates_and_converts(write, tmp_path, capsys):
    text, long, short = str(write("a b c d")), str(tmp_path / "4.arpa.gz"), str(tmp_path / "new/2.arpa")
    assert main(["ngram", text, "-o", long, "--order", "4"]) == 0
    assert capsys.readouterr().err == f"wrote {long} with 6 1-grams, 5 2-grams, 4 3-grams, 3 4-grams\n"
    assert main(["ngram", long, "-o", short, "--order", "2"]) == 0
    assert (read_ngram(long).counts, read_ngram(short).counts) == ([6, 5, 4, 3], [6, 5])
    assert main(["ngram", text, "-o", short, "--order", "0"]) == 2
    assert "1 or more" in capsys.readouterr().err
    assert main(["ngram", text, "-o", str(tmp_path / "model.lm.bin")]) == 2
    assert "only ARPA is written" in capsys.readouterr().err
