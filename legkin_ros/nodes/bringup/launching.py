"""A wiring as a launch description."""

import atexit
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from legkin_ros.nodes.bringup.wiring import REMAPPINGS, Options, Process

Kind = TypeVar("Kind", bound=Options)


def launch_description(
    kind: type[Kind], wiring: Callable[[Kind, Path], list[Process]]
) -> LaunchDescription:
    """An argument for each of the options, and a node for each process."""

    def nodes(context: LaunchContext) -> list[Node]:
        given = {field.name: context.launch_configurations[field.name] for field in fields(kind)}
        options = kind.parse(given)
        folder = TemporaryDirectory(prefix="legkin_")
        atexit.register(folder.cleanup)
        processes = wiring(options, Path(folder.name))
        return [_node(process, options) for process in processes if process.locate()]

    arguments = [
        DeclareLaunchArgument(
            field.name,
            default_value=field.default if field.type is str else str(field.default).lower(),
            description=field.metadata["description"],
        )
        for field in fields(kind)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def _node(process: Process, options: Options) -> Node:
    # With no type given, launch would read text as YAML.
    parameters = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in process.parameters.items()
    }
    return Node(
        package=process.package,
        executable=process.executable,
        namespace=options.namespace or None,
        parameters=[parameters],
        arguments=list(process.arguments),
        remappings=list(REMAPPINGS),
        output="screen",
    )
