import pytest

from legkin_ros.hardware import zero_lock


@pytest.fixture(autouse=True)
def private_records(tmp_path, monkeypatch):
    """Unitree motors' rotor turns are noted there."""
    monkeypatch.setattr(zero_lock, "FOLDER", tmp_path / "records")
