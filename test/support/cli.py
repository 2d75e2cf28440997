"""Runs the legkin command in this process."""

import io
import json
import logging
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from legkin_ros.cli.main import run


@dataclass
class CommandRun:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def legkin(*arguments):
    out, err = io.StringIO(), io.StringIO()
    warnings = logging.StreamHandler(err)
    logging.getLogger("legkin_ros").addHandler(warnings)
    try:
        with redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
    finally:
        logging.getLogger("legkin_ros").removeHandler(warnings)
    return CommandRun(code, out.getvalue(), err.getvalue())
