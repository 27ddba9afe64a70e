import pytest

from hsearch.cli.main import main

SENTENCES = """\
the cat sat on the mat
the cart is red
the car is blue
send the card to new york
new shoes and a new car
"""


@pytest.fixture(scope="session")
def ngram(tmp_path_factory):
    path = tmp_path_factory.mktemp("ctc") / "sentences.txt"
    path.write_text(SENTENCES)
    assert main(["ngram", str(path), "-o", str(path.with_suffix(".arpa"))]) == 0
    return path.with_suffix(".arpa")
