import pytest


@pytest.fixture(autouse=True)
def private_runtime_folder(tmp_path, monkeypatch):
    """A brown-out leaves a note there."""
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
