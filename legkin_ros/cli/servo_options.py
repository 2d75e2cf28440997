"""Options of the commands that talk to servos."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from legkin_ros.model.profile.families import FAMILIES

if TYPE_CHECKING:

    class Protocol(StrEnum):
        """Has a member for each of `FAMILIES`."""

else:
    Protocol = StrEnum("Protocol", list(FAMILIES))

ProtocolOption = Annotated[
    Protocol | None,
    typer.Option(
        "--protocol",
        help="Servos of this kind, numbered from 1 and centred on their joints' ranges, as `legkin "
        "emulate --protocol` makes them. A profile's table for the same kind is kept.",
    ),
]
