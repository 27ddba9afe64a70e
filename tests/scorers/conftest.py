import pytest

from hsearch.simd import available_simd


@pytest.fixture(params=["portable", "avx2", "avx512"])
def simd(request, monkeypatch):
    """Runs a test once with each instruction set."""
    if request.param not in available_simd():
        pytest.skip(f"this processor lacks {request.param}")
    monkeypatch.setenv("HSEARCH_SIMD", request.param)
