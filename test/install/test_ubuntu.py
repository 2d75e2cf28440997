"""The README's commands over Ubuntu 24.04's Python packages, as a workspace has them.

`make test` installs Ubuntu's versions as the user's own packages, which stand in for the system's,
and runs tools/install_dependencies.py over them.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
LAYERS = ROOT / ".venv-ubuntu"
pytestmark = pytest.mark.skipif(
    not (LAYERS / ".installed").exists(),
    reason="`make test` installs Ubuntu's packages, on Python 3.11 only",
)

README = (ROOT / "README.md").read_text(encoding="utf-8").replace("\\\n", " ")
COMMANDS = [
    *(
        line
        for line in re.findall(r"^legkin (.*)", README, re.M)
        if not re.search("--port|^up ", line)
    ),
    "fk pen_arm --q 0.3,1 --plot fk.png",
    "workspace a1 --tip FR_toe --plot workspace.png",
    "move a1 --base fixed --tip FR_toe --xyz 0.17,-0.13,-0.25 --engine pybullet --plot move.png",
]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs the system's Python, in a terminal that has sourced the workspace."""
    env = {"PATH": os.defpath, "HOME": str(tmp_path_factory.mktemp("home"))}
    env |= {"PYTHONUSERBASE": str(LAYERS / "system"), "OPENBLAS_NUM_THREADS": "1"}

    def run(*arguments, cwd=None):
        command = [sys._base_executable, *arguments]
        done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        # A slow computer is told that Matplotlib is building its font cache.
        assert not re.sub(r".*font cache.*\n", "", done.stderr)
        return done.stdout

    script = ROOT / "tools/install_dependencies.py"
    packages = run(script, "--locate", "--into", LAYERS / "workspace").strip()
    env["PYTHONPATH"] = f"{ROOT}:{packages}"
    return run


def test_only_the_packages_that_are_too_old_are_hidden(python):
    names = ["numpy", "scipy", "matplotlib", "lxml", "yaml", "PIL", "coverage", "pydantic"]
    program = f"for name in {names}: print(__import__(name).__file__)"
    layers = [
        Path(line).relative_to(LAYERS).parts[0] for line in python("-c", program).splitlines()
    ]
    assert layers == 6 * ["system"] + 2 * ["workspace"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_without_a_warning_and_draws_its_picture(python, command, tmp_path):
    words = shlex.split(command, comments=True)
    python(ROOT / "tools/bin/legkin", *words, cwd=tmp_path)
    for name in (word for word in words if word.endswith((".png", ".gif"))):
        with Image.open(tmp_path / name) as picture:
            assert len(picture.convert("L").getcolors()) > 10


def test_the_readmes_programs_run(python, tmp_path):
    programs = re.findall(r"^```python\n(?!# Needs the nodes)(.*?)^```", README, re.M | re.S)
    assert programs
    for program in programs:
        (tmp_path / "program.py").write_text(program)
        python(tmp_path / "program.py", cwd=ROOT / "examples")
