"""What both launch files are made of.

`ros2 launch` runs under the system's Python, which need not see this package's dependencies. So
this file imports none of the library: it asks `legkin up` for the arguments and the nodes.
"""

import atexit
import json
import shlex
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ament_index_python.packages import get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def describe(*flags: str) -> LaunchDescription:
    """The arguments and the nodes of `legkin up` with these `flags`."""
    try:
        declared = _ask(*flags, "--show-args", "--json")["arguments"]
    except RuntimeError as error:
        # Raised from here, it would be buried among the errors of launch's other file formats.
        return LaunchDescription([OpaqueFunction(function=partial(_fail, error))])

    def nodes(context: LaunchContext) -> list[Node]:
        values = context.launch_configurations
        given = [f"{argument['name']}:={values[argument['name']]}" for argument in declared]
        folder = TemporaryDirectory(prefix="legkin_")
        atexit.register(folder.cleanup)
        plan = _ask(*flags, "--describe", folder.name, *given)
        # The user's own launch-prefix, such as a debugger, takes the place of ours.
        prefix = None if values.get("launch-prefix") else shlex.join(plan["prefix"])
        return [_node(process, plan, prefix) for process in plan["processes"]]

    arguments = [
        DeclareLaunchArgument(
            argument["name"], default_value=argument["default"], description=argument["description"]
        )
        for argument in declared
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def _ask(*arguments: str) -> Any:
    legkin = Path(get_package_prefix("legkin_ros"), "bin", "legkin")
    done = subprocess.run([legkin, "up", *arguments], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    for line in done.stderr.splitlines():
        get_logger("legkin_ros").warning(line.removeprefix("warning: "))
    return json.loads(done.stdout)


def _fail(error: Exception, _context: LaunchContext) -> None:
    raise error


def _node(process: dict[str, Any], plan: dict[str, Any], prefix: str | None) -> Node:
    # With no type given, launch would read text as YAML.
    parameters = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in process["parameters"].items()
    }
    return Node(
        package=process["package"],
        executable=process["executable"],
        namespace=plan["namespace"] or None,
        parameters=[parameters],
        arguments=process["arguments"],
        remappings=[tuple(pair) for pair in plan["remappings"]],
        prefix=prefix,
        exec_name=process["executable"],  # or its output would be labelled with the prefix
        output="screen",
    )
