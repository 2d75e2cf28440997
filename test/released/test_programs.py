"""Programs written against the first release print what they printed there.

Neither they nor their outputs, nor `signatures.json`, which was taken from it, are ever edited.
"""

import inspect
import json
import runpy
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest
import typer

from legkin_ros.cli.main import build_app

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "signatures.json").read_text())


@pytest.mark.parametrize("program", sorted(HERE.glob("programs/*.py")), ids=lambda path: path.stem)
def test_a_program_prints_what_it_did(program, capsys):
    runpy.run_path(str(program))
    assert capsys.readouterr().out == program.with_suffix(".txt").read_text()


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_a_released_call_takes_its_arguments(name):
    module, _, path = name.partition(":")
    member = reduce(getattr, path.split("."), import_module(f"legkin_ros.{module}"))
    positional, keywords, required = RELEASED["calls"][name]
    signature = inspect.signature(member)
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, **dict.fromkeys(keywords))
    signature.bind(**dict.fromkeys(required))


@pytest.mark.parametrize("words", RELEASED["flags"])
def test_a_released_command_keeps_its_flags(words):
    app = typer.main.get_command(build_app())
    command = reduce(lambda group, word: group.commands[word], words.split(), app)
    flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert flags >= set(RELEASED["flags"][words])
