"""The docs' commands and programs, run page by page in an empty folder.

A `text` block quotes lines that the commands or the program before it have printed. In it
"…" stands for any text, and a number may be off by two in its last digit.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from typing import get_args

import pytest
import typer
from pydantic import BaseModel

from legkin_ros.cli.main import build_app
from legkin_ros.model.profile.calibration_file import Calibration
from legkin_ros.model.profile.profile import Profile
from legkin_ros.model.scene.file import SceneFile
from legkin_ros.msg import ControllerState
from support.cli import legkin
from support.ros import simulated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

STEP = re.compile(
    r"^```python\n(?P<program>(?s:.*?))^```|^(?: {4})?legkin (?P<command>.*)"
    r"|^```yaml\n# (?P<file>\w+\.yaml)\n(?P<content>(?s:.*?))^```"
    r"|^```text\n(?P<quote>(?s:.*?))^```",
    re.M,
)
# These need a device, or run until they are stopped. Their own tests run them.
NOT_RUN = re.compile(r"--port|^(emulate|up|soak) ")
NUMBER = r"-?\d+\.\d*(?:e[-+]\d+)?"


def is_quoted(quote, line):
    numbers, between = re.findall(NUMBER, quote), re.split(NUMBER, quote)
    patterns = (r"\s*".join(map(re.escape, ["", *text.split(), ""])) for text in between)
    found = re.fullmatch(f"({NUMBER})".join(patterns).replace("…", ".*?"), line)
    return found and all(
        abs(Decimal(printed) - Decimal(number)) <= Decimal(2).scaleb(Decimal(number).as_tuple()[2])
        for number, printed in zip(numbers, found.groups(), strict=True)
    )


def test_a_quote_must_have_the_words_and_the_numbers():
    assert is_quoted("off by 0.25 mm at … s", "off by  0.26 mm at 3 s")
    assert is_quoted("[0.3  0.25 1.]", "[0.3 0.25 1. ]")
    assert not is_quoted("off by 0.25 mm", "off by 0.28 mm")
    assert not is_quoted("off by 0.25 mm", "off by 0.25 m")


def run_beside_the_nodes(program):
    with simulated("my_robot.yaml", base="fixed") as system:
        states = system.probe.listen(ControllerState, "controller_state")
        env = {**os.environ, **system.probe.env}
        subprocess.run([sys.executable, "-c", program], env=env, check=True)
        system.probe.until(lambda: states and any(states[-1].tags), "the program's move")


@pages
def test_its_commands_and_programs_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/desk.yaml", tmp_path)
    names, printed, has_run = {}, [], False
    for step in STEP.finditer(page.read_text(encoding="utf-8").replace("\\\n", " ")):
        if step["file"]:
            Path(step["file"]).write_text(step["content"], encoding="utf-8")
        elif quotes := step["quote"]:
            lines = iter(printed)  # the quoted ones come in their order
            for quote in quotes.splitlines() if has_run else ():
                assert any(is_quoted(quote, line) for line in lines), "\n".join([quote, *printed])
            printed = []
        elif program := step["program"]:
            if program.startswith("# Needs the nodes"):
                run_beside_the_nodes(program)
            else:
                exec(compile(program, page.name, "exec"), names)
                printed, has_run = capsys.readouterr().out.splitlines(), True
        else:
            words = shlex.split(step["command"], comments=True)
            # With --help it is only parsed, which still finds an option that has gone.
            has_run = not NOT_RUN.search(step["command"])
            outcome = legkin(*words, *([] if has_run else ["--help"]))
            assert outcome.code == 0, f"legkin {step['command']}\n{outcome.err}"
            assert not outcome.err, f"legkin {step['command']} warns"
            printed += outcome.out.splitlines()


def code_words(*pages):
    spans = (re.findall(r"`([^`\n]+)`", page.read_text(encoding="utf-8")) for page in pages)
    return {word for found in spans for span in found for word in re.findall(r"\w+", span)}


def keys_of(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = kind.model_fields
        return set(fields).union(*(keys_of(field.annotation) for field in fields.values()))
    return set().union(*map(keys_of, get_args(kind)))


def test_the_reference_names_every_command_and_key():
    commands = typer.main.get_command(build_app()).commands
    assert {*commands, *commands["calibrate"].commands} <= code_words(ROOT / "docs/cli.md")
    assert {*Profile.model_fields, *keys_of(Calibration)} <= code_words(ROOT / "docs/profile.md")
    assert keys_of(SceneFile) <= code_words(ROOT / "docs/scenes.md")
    assert {"closed", "max_jump"} < keys_of(Profile) <= code_words(*PAGES)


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
