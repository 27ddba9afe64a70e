"""Imports point from later stages to earlier ones: also those in functions, and those for annotations."""

import ast
from pathlib import Path

import hsearch

ROOT = Path(hsearch.__file__).parent
STAGES = [
    "errors",
    "collector",
    "blob",
    "native",
    "simd",
    "files",
    "compression",
    "folders",
    "cache",
    "pictures",
    "data_folder",
    "text",
    "grammar",
    "evaluation",
    "lm",
    "network",
    "pronunciation",
    "frontend",
    "scorers",
    "classifiers",
    "lattice",
    "result",
    "models",
    "compiled",
    "search",
    "align",
    "inputs",
    "parallel",
    "batch",
    "decoder",
    "outputs",
    "inspection",
    "train",
    "__init__",
    "cli",
    "__main__",
]


def stage_of(path):
    return path.relative_to(ROOT).parts[0].removesuffix(".py")


def names_in(node):
    """Strings count, for they are what `import_module` is given."""
    match node:
        case ast.Import(names=names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module=module, names=names):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Constant(value=str(text)):
            return [text]
    return []


def stages_imported(source):
    names = (name.split(".") for node in ast.walk(ast.parse(source)) for name in names_in(node))
    inner = {rest[0] for package, *rest in names if package == "hsearch" and rest}
    return {name if name in STAGES else "__init__" for name in inner}


def test_every_kind_of_import_is_seen():
    source = """
import hsearch.blob, numpy
from hsearch import Decoder, lm
def late():
    from hsearch.search.engine import Engine
    import_module(f"hsearch.models.{use}")
"""
    assert stages_imported(source) == {"blob", "__init__", "lm", "search", "models"}


def test_every_package_has_its_place_among_the_stages():
    assert set(map(stage_of, ROOT.rglob("*.py"))) == set(STAGES)


def test_no_stage_imports_a_later_one():
    backward = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for path in ROOT.rglob("*.py")
        for imported in stages_imported(path.read_text(encoding="utf-8"))
        if STAGES.index(imported) > STAGES.index(stage_of(path))
    ]
    assert not backward
