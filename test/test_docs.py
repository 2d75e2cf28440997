"""The docs' commands and programs, run page by page in an empty folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from legkin_ros.msg import ControllerState
from support.cli import legkin
from support.ros import simulated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

STEP = re.compile(
    r"^```python\n(?P<program>(?s:.*?))^```|^(?: {4})?legkin (?P<command>.*)"
    r"|^```yaml\n# (?P<file>\w+\.yaml)\n(?P<content>(?s:.*?))^```",
    re.M,
)
# These need a device, or run until they are stopped. Their own tests run them.
NOT_RUN = re.compile(r"--port|^(emulate|up|soak) ")


def run_beside_the_nodes(program):
    with simulated("my_robot.yaml", base="fixed") as system:
        states = system.probe.listen(ControllerState, "controller_state")
        env = {**os.environ, **system.probe.env}
        subprocess.run([sys.executable, "-c", program], env=env, check=True)
        system.probe.until(lambda: states and any(states[-1].tags), "the program's move")


@pages
def test_its_commands_and_programs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/desk.yaml", tmp_path)
    names = {}
    for step in STEP.finditer(page.read_text(encoding="utf-8").replace("\\\n", " ")):
        if step["file"]:
            Path(step["file"]).write_text(step["content"], encoding="utf-8")
        elif program := step["program"]:
            if program.startswith("# Needs the nodes"):
                run_beside_the_nodes(program)
            else:
                exec(compile(program, page.name, "exec"), names)
        else:
            words = shlex.split(step["command"], comments=True)
            # With --help it is only parsed, which still finds an option that has gone.
            outcome = legkin(*words, *["--help"] * bool(NOT_RUN.search(step["command"])))
            assert outcome.code == 0, f"legkin {step['command']}\n{outcome.err}"
            assert not outcome.err, f"legkin {step['command']} warns"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages
def test_its_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
