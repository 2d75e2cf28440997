"""Xacro into plain URDF, under the same limits and package search as every other file."""

import io
import logging
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from itertools import count
from pathlib import Path
from typing import Any

from lxml import etree

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.files import MAX_XML_BYTES, read_xml
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.urdf.packages import find_file, package_folders

MAX_ELEMENTS = 100_000  # visited while expanding
# Where a package that is not installed is said to be. A mesh in it is then merely missing.
_ABSENT = "/absent-package/"

_log = logging.getLogger(__name__)
_lock = threading.Lock()  # xacro keeps its state in globals


class _Arguments(dict[str, str]):
    """Notes which arguments the file knows: xacro itself passes over a misspelt one."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.known: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.known.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.known.add(name)
        return super().__getitem__(name)


def uses_xacro(root: etree._Element) -> bool:
    """Judged by content, since expanded files keep the namespace and suffixes vary."""
    return bool(xacro_tags(root)) or _has_expressions(root)


def xacro_tags(root: etree._Element) -> list[etree._Element]:
    """The elements below `root` that are xacro's, whether or not their namespace is declared."""
    elements = root.iterdescendants(etree.Element)
    return [e for e in elements if e.prefix == "xacro" or e.tag.startswith("xacro:")]


def is_flat(root: etree._Element) -> bool:
    """Whether the robot under `root` has its joints written out, with nothing in them to expand."""
    if root.find("joint") is None or _has_expressions(root):
        return False
    return not any(
        tag.xpath("ancestor::link | ancestor::joint | .//link | .//joint")
        for tag in xacro_tags(root)
    )


def _has_expressions(root: etree._Element) -> bool:
    return any("${" in value or "$(" in value for value in root.xpath("(link | joint)//@*"))


def expand_xacro(path: Path, given: Mapping[str, str]) -> etree._Element:
    """The root element of the file at `path`, expanded with the arguments `given`."""
    import xacro  # here and below: a plain URDF need not wait for it

    arguments = _Arguments(given)
    with _lock, _our_readers(path.parent), redirect_stderr(io.StringIO()) as printed:
        try:
            text = xacro.process_file(str(path), mappings=arguments).toxml().encode()
            text = re.sub(rb"(file://)?" + _ABSENT.encode(), b"package://", text)
            if len(text) > MAX_XML_BYTES:
                raise LegkinError(f"expands to over {MAX_XML_BYTES / 1e6:g} MB")
            root = etree.fromstring(text, etree.XMLParser(remove_comments=True, remove_pis=True))
        except Exception as error:  # an expression can raise anything
            raise FileError(path, _explain(error, path)) from None
    if printed.getvalue():
        _log.warning("%s: xacro: %s", path, " ".join(printed.getvalue().split())[:500])
    for name in given:
        if name not in arguments.known:
            unknown = UnknownNameError("argument", name, path.name, sorted(arguments.known))
            raise FileError(path, Problem.unknown("xacro_args", unknown))
    for element in root.iter():
        element.sourceline = 0  # lines of the expanded text would mislead
    return root


def _explain(error: BaseException, path: Path) -> Problem:
    import xacro

    cause = error
    while inner := getattr(cause, "exc", None):
        cause = inner
    files = [Path(name).name for name in xacro.filestack or []] or [path.name]
    macros = [macro.body.getAttribute("name") for macro in xacro.macrostack or []]
    where = f"macro {macros[-1]!r}" if macros else files[-1]
    where = "the file" if where == path.name else where
    if isinstance(cause, RecursionError):
        return Problem("xacro", where, "nests without end", "does it call or include itself?")
    message = str(cause) if isinstance(cause, LegkinError) else str(error)
    if absent := re.search(_ABSENT + r"([\w-]+)", message):
        places = "the ament index, ROS_PACKAGE_PATH or the folders above"
        message = f"no package {absent[1]!r} in {places}"
    if missing := re.match(r"Undefined substitution argument (\S+)", message):
        name = missing[1]
        mend = f"give it in a profile's xacro_args: legkin init FILE my.yaml --arg {name}=VALUE"
        return Problem("xacro", where, f"needs the argument {name!r}", mend)
    return Problem("xacro", where, " ".join(message.split())[:400], "mend it or its arguments")


@contextmanager
def _our_readers(folder: Path) -> Iterator[None]:
    """Xacro has no hooks for reading files, finding packages or giving up, so swap them in."""
    from xml.dom import minidom

    import xacro
    from xacro import substitution_args

    originals = xacro.parse, xacro.eval_all, substitution_args._eval_find
    visited = count()

    def parse(_source: None, filename: str) -> minidom.Document:
        root = read_xml(find_file(filename, folder) or Path(filename))
        for element in root.iter(etree.Element):
            if not element.tag.startswith("{") and ":" in element.tag:
                prefix = element.tag.partition(":")[0]
                raise LegkinError(f"<{element.tag}> needs xmlns:{prefix} declared in <robot>")
        return minidom.parseString(etree.tostring(root))

    def eval_all(*arguments: Any) -> None:
        if next(visited) > MAX_ELEMENTS:
            raise LegkinError(f"expands to over {MAX_ELEMENTS} elements")
        originals[1](*arguments)

    def find(package: str) -> str:
        return str(next(package_folders(package, folder), _ABSENT + package))

    xacro.parse, xacro.eval_all, substitution_args._eval_find = parse, eval_all, find
    try:
        yield
    finally:
        xacro.parse, xacro.eval_all, substitution_args._eval_find = originals
