"""Options of the commands that talk to servos."""

from enum import StrEnum
from typing import Annotated

import typer


class Protocol(StrEnum):
    unitree_go = "unitree_go"
    dynamixel = "dynamixel"
    feetech = "feetech"
    text = "text"


ProtocolOption = Annotated[
    Protocol | None,
    typer.Option(
        "--protocol",
        help="Set the profile's servo table aside for servos of this kind, numbered from 1 and "
        "centred on their joints' ranges, as `legkin emulate --protocol` makes them.",
    ),
]
