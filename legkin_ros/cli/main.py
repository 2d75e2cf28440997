"""The entry point: finds the command, and turns errors into a line and an exit status."""

import gc
import logging
import signal
import sys
from importlib import import_module
from types import FrameType

import typer

from legkin_ros.cli.outputs import guarding_inputs
from legkin_ros.errors import JobError, LegkinError

# Each is a module here that has a function, or a Typer group, of the same name.
COMMANDS = (
    "fk", "ik", "workspace", "move", "draw", "walk",
    "check", "init", "export",
    "scan", "servo", "calibrate", "home", "relax", "emulate", "up", "soak",
)  # fmt: skip


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """The program, with only the commands that have these `names` imported."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Put a foot or a pen where you say, simulated or on servos.")(lambda: None)
    for name in names:
        command = getattr(import_module(f"legkin_ros.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            for each in command.registered_commands:
                each.callback = each.callback and guarding_inputs(each.callback)
            app.add_typer(command, name=name)
        else:
            app.command(name)(guarding_inputs(command))
    return app


def _terminate(number: int, _frame: FrameType | None) -> None:
    # Unwinding, unlike the default action, stops the servos on the way out.
    raise SystemExit(128 + number)


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    asked = tuple(name for name in arguments[:1] if name in COMMANDS)
    app = build_app(asked or COMMANDS)
    try:
        return app(arguments or ["--help"], prog_name="legkin", standalone_mode=False) or 0
    except typer.Abort:
        print("legkin: stopped", file=sys.stderr)
        return 130
    except typer.TyperException as error:
        command = " ".join(("legkin", *asked))
        message = " ".join(error.format_message().split())
        print(f"legkin: {message}\nsee `{command} --help`", file=sys.stderr)
        return 2
    except (LegkinError, OSError) as error:
        print(f"legkin: {error}", file=sys.stderr)
        return 1 if isinstance(error, JobError) else 2


def main() -> None:
    """Run the command line of this process, and exit with its status."""
    logging.basicConfig(format="warning: %(message)s")
    # A script's background job starts with SIGINT ignored, which would leave the servos running.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _terminate)
    signal.signal(signal.SIGHUP, _terminate)
    if sys.argv[1:2] in (["fk"], ["ik"]):
        gc.disable()  # these are over in a moment, much of which would go on collecting imports
    status = run(sys.argv[1:])
    gc.freeze()  # Python would otherwise search all of Numba for garbage on its way out
    sys.exit(status)
