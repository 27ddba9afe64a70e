"""The Python examples of the manual run as they are written."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in ["README.md", *sorted(f"docs/{path.name}" for path in CHECKOUT.glob("docs/*.md"))]
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text("utf-8"), re.S)
    )
    if "\nassert " in code  # the others need files of the reader's
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert "assert " in code
    exec(code, {})
