import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, by default under a name that tells nothing."""

    def save(content, name="model"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
