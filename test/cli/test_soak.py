"""The soak itself runs in real time, so it is `make soak` and no test."""

import pytest

from support.cli import legkin


@pytest.mark.parametrize("minutes", ["0", "nan", "1e9"])
def test_it_is_bounded(minutes, tmp_path):
    outcome = legkin("soak", "walk", "--minutes", minutes, "--log", tmp_path / "soak.log")
    assert outcome.code == 2 and "from 0.25 to 1440" in outcome.err
    assert not list(tmp_path.iterdir())
