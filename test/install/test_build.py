"""Configuring the package as colcon does, where things are not as the ROS wheels have them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_share_path

ROOT = Path(__file__).parents[2]


def configure(source, build, python, *options):
    prefixes = os.environ["AMENT_PREFIX_PATH"].replace(":", ";")
    mend = ROOT / "tools/wheels/drop_missing_includes.cmake"
    command = ["cmake", "-S", source, "-B", build, f"-DPython3_EXECUTABLE={python}", *options]
    command += [f"-DCMAKE_PREFIX_PATH={prefixes}", f"-DCMAKE_PROJECT_INCLUDE={mend}"]
    return subprocess.run([*command, "-DBUILD_TESTING=OFF"], capture_output=True, text=True)


def test_it_configures_with_a_generator_that_makes_no_include_folder_public(tmp_path):
    # The wheels' generator is patched to make NumPy's headers public. Jazzy's own is not.
    generator = tmp_path / "share/rosidl_generator_py"
    shutil.copytree(get_package_share_path("rosidl_generator_py"), generator)
    (tmp_path / "lib").symlink_to(get_package_share_path("rosidl_generator_py").parents[1] / "lib")
    recipe = generator / "cmake/rosidl_generator_py_generate_interfaces.cmake"
    private = recipe.read_text().replace(
        "${_target_name_lib} PUBLIC", "${_target_name_lib} PRIVATE"
    )
    recipe.write_text(
        private + "get_target_property(public ${_target_name_lib} INTERFACE_INCLUDE_DIRECTORIES)\n"
        'message(STATUS "public folders: ${public}")\n'
    )
    option = f"-Drosidl_generator_py_DIR={generator}/cmake"
    done = configure(ROOT, tmp_path / "build", sys.executable, option)
    assert done.returncode == 0, done.stderr
    assert "public folders: public-NOTFOUND" in done.stdout


def test_missing_packages_stop_the_build_with_the_line_to_run(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "tools", source / "tools")
    shutil.copy(ROOT / "CMakeLists.txt", source)
    wanted = ["numpy>=1.26", "lxml>=999", "Not_There>=1", "elsewhere; sys_platform == 'other'"]
    (source / "pyproject.toml").write_text(f"project.dependencies = {json.dumps(wanted)}")
    done = configure(source, tmp_path / "build", sys.executable)
    assert done.returncode and done.stderr.count("CMake Error") == 1
    assert "missing or too old: lxml, Not_There." in done.stderr
    assert f"{sys.executable} {source}/tools/install_dependencies.py\n" in done.stderr


def test_humbles_python_is_refused_with_the_reason():
    program = """if True:
        import ast, runpy, sys
        ast.parse(open(sys.argv[1]).read(), feature_version=(3, 10))
        sys.version_info, sys.modules["tomllib"] = (3, 10, 12), None
        runpy.run_path(sys.argv[1], run_name="__main__")
    """
    script = ROOT / "tools/install_dependencies.py"
    done = subprocess.run([sys.executable, "-c", program, script], capture_output=True, text=True)
    assert done.returncode == 1
    assert re.match(r"legkin_ros needs Python 3.11 or newer.*\n.*Humble", done.stderr)


@pytest.mark.parametrize("command", ["legkin check a1", "ik"])
def test_a_command_or_node_with_an_old_package_says_what_to_run(tmp_path, command):
    name, *arguments = command.split()
    (tmp_path / name).symlink_to(ROOT / "tools/executable.py")
    (tmp_path / "pydantic.py").touch()  # like Ubuntu's, it lacks what version 2 brought
    env = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    done = subprocess.run([tmp_path / name, *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.fullmatch(rf"{name}: cannot import .*pydantic.* Run: make setup\n", done.stderr)
