"""The entry point: finds the command, and turns errors into a line and an exit status."""

import logging
import signal
import sys
from importlib import import_module
from types import FrameType

import typer

from legkin_ros.errors import JobError, LegkinError

# Each is a module here that has a function, or a Typer group, of the same name.
COMMANDS = (
    "fk", "ik", "workspace", "move", "draw", "walk",
    "check", "init", "export",
    "scan", "calibrate", "home", "emulate", "up",
)  # fmt: skip


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Put a foot or a pen where you say, simulated or on servos.")(lambda: None)
    for name in names:
        command = getattr(import_module(f"legkin_ros.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _terminate(number: int, _frame: FrameType | None) -> None:
    # Unwinding, unlike the default action, stops the servos on the way out.
    raise SystemExit(128 + number)


def main() -> None:
    logging.basicConfig(format="warning: %(message)s")
    signal.signal(signal.SIGTERM, _terminate)
    signal.signal(signal.SIGHUP, _terminate)
    asked = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_app(asked or COMMANDS)(prog_name="legkin")
    except (LegkinError, OSError) as error:
        print(f"legkin: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, JobError) else 2)
