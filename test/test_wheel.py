"""The wheel, outside the checkout and without ROS."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# The dependencies are borrowed from this environment, with its ROS put out of reach.
SITECUSTOMIZE = """
import sys
sys.path += {folders!r}
for name in ("rclpy", "ament_index_python", "std_msgs", "sensor_msgs", "geometry_msgs"):
    sys.modules[name] = None
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source, venv = folder / "source", folder / "venv"
    made = shutil.ignore_patterns(".*", "__pycache__", "build", "install", "log", "out")
    shutil.copytree(ROOT, source, ignore=made)
    # By way of the source archive, so that it is tried too.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    shutil.rmtree(source)

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    env = {"PATH": f"{venv / 'bin'}:{os.defpath}", "HOME": str(folder)}
    install = ["install", "--no-deps", "--no-index", "--no-compile", *folder.glob("*.whl")]
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    subprocess.run([*pip, *install], check=True, capture_output=True, env=env)
    (packages,) = venv.glob("lib/*/site-packages")
    # Under a sourced ROS, some of them are the system's.
    folders = [
        name
        for name in sys.path
        if name.endswith("-packages") and not Path(name, "legkin_ros").exists()
    ]
    (packages / "sitecustomize.py").write_text(SITECUSTOMIZE.format(folders=folders))

    def run(*command):
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    return run


def test_the_library_is_light_and_has_its_robots(run):
    program = """
import sys, legkin_ros as lk
assert "site-packages" in lk.__file__
print(*(len(lk.load(name).joint_names) for name in ("a1", "quadruped", "pen_arm", "plotter")))
print(*lk.Chain(lk.load("a1"), "FR_toe").fk([0, 0.8, -1.5])[:3, 3].round(4))
print([name for name in ("mujoco", "pybullet", "matplotlib") if name in sys.modules])
"""
    done = run("python", "-c", program)
    assert done.stdout.splitlines() == ["12 12 2 3", "0.1684 -0.132 -0.2923", "[]"], done.stderr


def test_the_command_moves_a_foot(run):
    move = "move a1 --base fixed --tip FR_toe --xyz 0.17,-0.13,-0.25 --engine pybullet --json"
    done = run("legkin", *move.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["error_m"] < 1e-3


def test_up_says_that_it_needs_ros(run):
    done = run("legkin", "up", "a1")
    assert done.returncode == 2 and "needs ROS" in done.stderr
