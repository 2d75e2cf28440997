import pytest
import typer

from legkin_ros.cli.main import COMMANDS, build_app
from support.cli import legkin


def commands(group, prefix=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*prefix, name))
        else:
            yield (*prefix, name)


def test_every_command_has_an_example_in_its_help():
    found = list(commands(typer.main.get_command(build_app())))
    assert {words[0] for words in found} == set(COMMANDS)
    for words in found:
        outcome = legkin(*words, "--help")
        assert outcome.code == 0 and f"Example: legkin {' '.join(words)} " in outcome.out, words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fq a1", "No such command 'fq'"),
        ("fk", "Missing argument"),
        ("walk a1 --vx fast", "'--vx'"),
        ("move a1 --engine gazebo", "'gazebo'"),
        ("fk nothing.urdf --q 0", "nothing.urdf"),
        ("draw pen_arm square --dry-run --plot no/such/folder.png", "no/such"),
    ],
)
def test_bad_input_is_status_2_and_at_most_two_lines(line, message):
    outcome = legkin(*line.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err and len(outcome.err.splitlines()) <= 2
