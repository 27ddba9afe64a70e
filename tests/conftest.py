import copy
import os
from pathlib import Path

import pytest

# Before NumPy loads, and as the command line does: sums round differently on another number of threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import hsearch
from hsearch.scorers.callbacks import PythonScorer
from hsearch.simd import available_simd

SHARED = Path(__file__).resolve().parent.parent.parent / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and other tools' files that may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("there is no ../shared folder with real data")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache. The workers of one run share theirs."""
    own = tmp_path_factory.getbasetemp()
    run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HSEARCH_CACHE", str(run / "hsearch-cache"))
        yield


@pytest.fixture
def unsparing_model():
    """en-us with every frame of a pause scored, as the exact and segmental searches have it."""
    model = copy.copy(hsearch.load_model("en-us"))
    model.scorer = PythonScorer(model.scorer, model.scorer.output_count, model.scorer.feature_count)
    return model


@pytest.fixture(params=["portable", "avx2", "avx512"])
def simd(request, monkeypatch):
    """Runs a test once with each instruction set."""
    if request.param not in available_simd():
        pytest.skip(f"this processor lacks {request.param}")
    monkeypatch.setenv("HSEARCH_SIMD", request.param)
