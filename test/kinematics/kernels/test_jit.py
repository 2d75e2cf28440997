"""The cache of machine code, tried on the quickest kernel in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import legkin_ros

PROGRAM = """
import numpy as np
from legkin_ros.kinematics.kernels import forward, records
model, pose = np.zeros(1, records.MODEL), np.empty((4, 4))
model["frames"][0, 0, 3] = 1, 2, 3
forward.poses_kernel()(model, np.empty(0), pose)
print(forward.__file__, pose[:3, 3])
"""


@pytest.fixture
def kernels(tmp_path):
    source = Path(legkin_ros.__file__).parent
    shutil.copytree(source, tmp_path / "legkin_ros", ignore=shutil.ignore_patterns("__pycache__"))
    # Even root cannot make a folder where a file is in the way.
    (tmp_path / "legkin_ros/kinematics/kernels/__pycache__").touch()
    return tmp_path / "legkin_ros/kinematics/kernels"


def position(kernels, user_cache):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=kernels.parents[2],
        env=environment | {"XDG_CACHE_HOME": str(user_cache)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(str(kernels))
    return done.stdout[done.stdout.rindex("[") :].strip()


def test_a_read_only_install_caches_for_the_user_and_sees_a_change(kernels, tmp_path):
    assert position(kernels, tmp_path / "cache") == "[1. 2. 3.]"
    assert list((tmp_path / "cache").rglob("*.nbc"))
    vectors = kernels / "vectors.py"
    vectors.write_text(
        vectors.read_text().replace("return row[0], row[1]", "return row[1], row[0]")
    )
    assert position(kernels, tmp_path / "cache") == "[2. 1. 3.]"


def test_a_terminal_is_told_of_a_compile_and_of_nothing_else(kernels, tmp_path):
    terminal = "import sys; sys.stderr = sys.stdout; sys.stdout.isatty = lambda: True\n"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    command = [sys.executable, "-c", terminal + PROGRAM]
    runs = [subprocess.check_output(command, cwd=tmp_path, env=environment) for _ in range(2)]
    assert [b"compiling the solver" in printed for printed in runs] == [True, False]


def test_nowhere_to_cache(kernels):
    assert position(kernels, kernels / "__pycache__") == "[1. 2. 3.]"


def test_a_damaged_cache_is_compiled_again_and_then_kept(kernels, tmp_path):
    position(kernels, tmp_path / "cache")
    for suffix, damage in [
        ("nbi", lambda data: b""),
        ("nbc", lambda data: data[: len(data) // 2]),
        # A block that never reached the disk: the file still unpickles, but its code is wrong.
        ("nbc", lambda data: data[:512] + bytes(512) + data[1024:]),
    ]:
        (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
        file.write_bytes(damaged := damage(file.read_bytes()))
        assert position(kernels, tmp_path / "cache") == "[1. 2. 3.]"
        assert file.read_bytes() != damaged
    written = file.stat().st_mtime_ns
    position(kernels, tmp_path / "cache")
    assert file.stat().st_mtime_ns == written
