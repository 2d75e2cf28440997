import ast
from importlib import import_module
from pathlib import Path

import pytest

import legkin_ros as lk

ROOT = Path(lk.__file__).parent
INITS = [path for path in ROOT.glob("**/__init__.py") if "lazy_exports" in path.read_text()]


@pytest.mark.parametrize("path", INITS, ids=lambda path: path.parent.name)
def test_a_package_exports_what_it_tells_type_checkers(path):
    package = import_module(".".join(path.parent.relative_to(ROOT.parent).parts))
    (declared,) = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.If))
    homes = {name.name: line.module for line in declared.body for name in line.names}
    assert sorted(homes) == package.__all__
    for name, module in homes.items():
        assert getattr(package, name) is getattr(import_module(module), name)


def test_the_version_is_the_one_that_pip_and_ros_are_told():
    assert f'version = "{lk.__version__}"' in (ROOT.parent / "pyproject.toml").read_text()
    assert f"<version>{lk.__version__}</version>" in (ROOT.parent / "package.xml").read_text()
