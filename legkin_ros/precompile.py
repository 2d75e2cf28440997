"""Compiling every kernel ahead of its first use, as the build does."""

from importlib import import_module
from pathlib import Path

from legkin_ros.kinematics.kernels import jit


def compile_kernels() -> None:
    """Compiles each kernel of the package into the cache, unless it is there already."""
    package = Path(__file__).parent
    for source in sorted(package.rglob("*.py")):
        # Only these modules: importing the rest would take ROS and the simulators.
        if f"from {jit.__name__} import".encode() in source.read_bytes():
            import_module(".".join([package.name, *source.relative_to(package).parts])[:-3])
    for get in jit.GETTERS:
        get()
