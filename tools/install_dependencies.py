#!/usr/bin/env python3
"""Installs the Python packages that an installed ROS lacks, into a folder of this checkout.

It needs no root, and changes no system package. `colcon build` finds the folder, and has the
workspace's setup files put it on PYTHONPATH.
"""

import argparse
import re
import shlex
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path
from tempfile import NamedTemporaryFile

SCRIPT = Path(__file__).resolve()
ROOT = SCRIPT.parents[1]
LOCK = ROOT / "requirements" / "python-jazzy.txt"
# ROS's messages are compiled for the system's NumPy. Ubuntu's Matplotlib claims `mpl_toolkits` as
# Python starts, which leaves a second Matplotlib without 3D plots.
IRREPLACEABLE = ("numpy", "matplotlib")


def package_name(requirement: str) -> str:
    """The name that a `requirement` or a lock's line starts with, in its canonical spelling."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def site_packages(venv: Path) -> str:
    """Where the `venv` keeps its packages for this Python."""
    return sysconfig.get_path("purelib", "venv", {"base": str(venv)})


def versions(path: list[str]) -> dict[str, str]:
    """The version of each package that an import from the folders of `path` would get."""
    found = [(item.metadata["Name"], item.version) for item in distributions(path=path)]
    return {package_name(name): version for name, version in reversed(found) if name}


def unmet(requirements: list[str], path: list[str]) -> list[str]:
    """The names of the `requirements` that the folders of `path` lack, or have too old."""
    from packaging.requirements import Requirement  # colcon brings it

    found = versions(path)
    return [
        wanted.name
        for wanted in map(Requirement, requirements)
        if not wanted.marker or wanted.marker.evaluate()
        if package_name(wanted.name) not in found
        or not wanted.specifier.contains(found[package_name(wanted.name)], prereleases=True)
    ]


def locate(requirements: list[str], venv: Path, system: list[str]) -> str:
    """The folder to put before `system` so as to meet the `requirements`: the `venv`'s, or none."""
    if not unmet(requirements, system):
        return ""
    if missing := unmet(requirements, [site_packages(venv), *system]):
        command = shlex.join([sys.executable, str(SCRIPT)])
        sys.exit(
            f"These Python packages are missing or too old: {', '.join(missing)}.\n"
            f"Run this line, and then build again:\n  {command}"
        )
    return site_packages(venv)


def install(requirements: list[str], tools: list[str], venv: Path, system: list[str]) -> None:
    """Install into `venv` the `tools`, and the `requirements` that the `system` path does not meet.

    What the system lacks gets the version in the lock, with which the project is tested.
    """
    found = versions(system)
    unlocked = found.keys() - set(map(package_name, tools))
    pins = [line for line in LOCK.read_text().splitlines() if package_name(line) not in unlocked]
    pins += [f"{name}=={found[name]}" for name in IRREPLACEABLE if name in found]
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", venv], check=True)
    with NamedTemporaryFile("w") as constraints:
        print(*pins, sep="\n", file=constraints, flush=True)
        pip = [venv / "bin" / "python", "-m", "pip", "install", "--disable-pip-version-check"]
        # The conflicts that pip would list are among ROS's own packages, and need no action.
        options = ["--no-warn-conflicts", "--constraint", constraints.name]
        subprocess.run([*pip, *options, *requirements, *tools], check=True)


def main() -> None:
    """Install, or with --locate only look."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            f"legkin_ros needs Python 3.11 or newer, as MuJoCo 4 does, but {sys.executable} is "
            f"Python {sysconfig.get_python_version()}.\n"
            "So it cannot run on ROS 2 Humble. Use Jazzy or Kilted, on Ubuntu 24.04."
        )
    import tomllib

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=ROOT / ".venv-ros", help="another folder")
    parser.add_argument("--dev", action="store_true", help="add the tools that the tests need")
    parser.add_argument(
        "--locate", action="store_true", help="install nothing; print the folder for PYTHONPATH"
    )
    arguments = parser.parse_args()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    venv = arguments.into.absolute()
    # A terminal that has sourced the workspace has the folder on its path already.
    ours = Path(site_packages(venv)).resolve()
    system = [folder for folder in sys.path if Path(folder).resolve() != ours]
    if arguments.locate:
        print(locate(project["dependencies"], venv, system))
        return
    tools = project["optional-dependencies"]["dev"] if arguments.dev else []
    if sys.version_info >= (3, 12):
        print("PyBullet has no wheel for this Python. Compiling it takes some minutes.", flush=True)
    try:
        install(project["dependencies"], tools, venv, system)
    except subprocess.CalledProcessError:
        sys.exit("The Python packages were not installed; the cause is above.")
    print(f"The Python packages are in {venv}.")


if __name__ == "__main__":
    main()
