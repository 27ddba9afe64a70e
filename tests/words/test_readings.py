import pytest

from hsearch.text import readings


def said(token, **options):
    return [" ".join(reading) for reading in readings(token, **options)]


@pytest.mark.parametrize(
    ("token", "usual", "another"),
    [
        ("25", "twenty five", "two five"),
        ("105", "one hundred five", "one oh five"),
        ("1,200", "twelve hundred", "one thousand two hundred"),
        ("0.25", "zero point two five", "point two five"),
        ("-3", "minus three", "negative three"),
        ("101st", "one hundred first", "one hundred and first"),
        ("7:30", "seven thirty", "half past seven"),
        ("19:45", "nineteen forty five", "quarter to eight"),
        ("$1", "one dollar", "a dollar"),
        ("$2.50", "two dollars and fifty cents", "two fifty"),
        ("1984", "nineteen eighty four", "one thousand nine hundred and eighty four"),
        ("007", "zero zero seven", "oh oh seven"),
        ("2½", "two and one half", "two and a half"),
        ("NASA", "NASA", "N A S A"),
        ("AT&T", "AT and T", "A T and T"),
        ("St.", "saint", "street"),
        ("VIII", "eight", "the eighth"),
        ("YouTube", "YouTube", "You Tube"),
        ("example.org", "example dot org", "example org"),
    ],
)
def test_several_readings(token, usual, another):
    assert said(token)[0] == usual
    assert another in said(token)[1:]


@pytest.mark.parametrize(
    ("token", "reading"),
    [("2.5", "two point five"), ("3rd", "third"), ("$5", "five dollars"), ("£0.50", "fifty pence"),
     ("80s", "eighties"), ("TV", "T V"), ("U.S.A.", "U S A"), ("R2D2's", "R two D two's"),
     ("Müller", "Müller"), ("O’Brien", "O'Brien"), ("Jean-Luc", "Jean Luc"), ("“Hello,”", "Hello"),
     ("(well)", "well"), ("B-2", "B two"), ("—", ""), ("हिन्दी,", "हिन्दी")],
)  # fmt: skip
def test_one_reading(token, reading):
    assert said(token) == [reading]


def test_a_telephone_number_keeps_its_digits_among_few_readings():
    phrases = said("415-555-0134")
    assert len(phrases) <= 16
    assert "four one five five five five oh one three four" in phrases


def test_other_languages_get_no_english():
    tokens = ["25", "Dr.", "A&B", "(Jean-Luc)"]
    assert [said(token, english=False)[-1] for token in tokens] == ["25", "Dr", "A & B", "Jean Luc"]


def test_long_tokens():
    assert said("9" * 200) == [" ".join(["nine"] * 200)]
    assert said("9" * 201) == []
