"""The front end and the scorer of a Sphinx model folder."""

import importlib.util
from pathlib import Path

from hsearch.errors import ModelError


def en_us_folder() -> Path:
    """The folder in the pocketsphinx wheel with the acoustic model `en-us/`, its dictionary and n-grams."""
    package = importlib.util.find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise ModelError("the en-us model comes with the pocketsphinx package: pip install pocketsphinx")
    return Path(package.origin).parent / "model" / "en-us"
