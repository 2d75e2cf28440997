"""The library and the `legkin` command for pip. The ROS nodes are built by colcon."""

from setuptools import find_packages, setup

DATA = {f"legkin_ros.share.{folder}": folder for folder in ("config", "urdf")}

setup(
    packages=[*find_packages(include=["legkin_ros", "legkin_ros.*"]), *DATA],
    package_dir=DATA,
    package_data={"legkin_ros": ["py.typed"]} | {name: ["*"] for name in DATA},
    # Colcon has build/ for itself.
    options={"build": {"build_base": "build/pip"}},
)
