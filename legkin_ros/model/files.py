"""Reading users' files within limits, and writing files whole or not at all."""

import csv
import io
import math
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from lxml import etree

from legkin_ros.errors import LegkinError
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.section import Section
from legkin_ros.model.yaml_sections import parse_section

MAX_XML_BYTES = 16_000_000
MAX_XML_TAGS = 500_000
MAX_YAML_BYTES = 250_000
MAX_TABLE_BYTES = 32_000_000
MAX_TABLE_ROWS = 300_000

S = TypeVar("S", bound=Section)

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_FORMULA = re.compile(r"'*\s*[-+=@]")
# A remark, as against what a spreadsheet puts in a cell that it cannot work out or show.
_REMARK = re.compile(r"#(?![A-Z¡¿][^a-z ]*$|##+$)")

# ROS's own parser lets these pass, so files have them.
_HARMLESS = ("NS_ERR_UNDEFINED_NAMESPACE", "ERR_HYPHEN_IN_COMMENT", "WAR_NS_URI")


class XmlError(FileError):
    """Malformed XML. `remains` is what could still be read: good only for finding more faults."""

    def __init__(self, file: Path | str, problem: Problem, remains: etree._Element | None) -> None:
        super().__init__(file, problem)
        self.remains = remains


def read_bytes(path: Path, limit: int) -> bytes:
    """The contents of the file at `path`, which may have at most `limit` bytes."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise LegkinError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit:
        message = f"is over the limit of {limit / 1e6:g} MB"
        raise FileError(path, Problem("too-large", "the file", message, "is it the right one?"))
    return data


def read_xml(path: Path) -> etree._Element:
    """The root element of the file at `path`, as `parse_xml` gives it."""
    return parse_xml(read_bytes(path, MAX_XML_BYTES), path)


def root_tag(path: Path) -> str | None:
    """The name of the outermost element of the XML file at `path`, if it has one."""
    try:
        return read_xml(path).tag
    except XmlError as error:
        return None if error.remains is None else error.remains.tag


def parse_xml(
    source: bytes | str, where: Path | str, *, long_values: bool = False
) -> etree._Element:
    """The root element, without comments. A string's declared encoding no longer applies.

    Entities fetch nothing, and libxml2 caps both their growth and nesting (256 deep).
    `long_values` allows an attribute or a text of over 10 MB, such as an embedded picture.
    """
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if data.count(b"<") > MAX_XML_TAGS:
        message = f"has over {MAX_XML_TAGS} tags"
        raise FileError(where, Problem("too-large", "the file", message, "is it the right one?"))
    # A blank line above the declaration, or a version of 0.0, is a common slip that means nothing.
    data = re.sub(rb"\A(\s*)<\?xml\s+version=...\d.([^>]*>)", rb'<?xml version="1.0"\2\1', data)
    parser = etree.XMLParser(
        encoding="utf-8" if isinstance(source, str) else None,
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        recover=True,
        # Before 2.11 this would lift the cap on the growth of entities too.
        huge_tree=long_values and len(data) > 9e6 and etree.LIBXML_VERSION >= (2, 11),
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        root = None
    errors = [e for e in parser.error_log.filter_from_errors() if e.type_name not in _HARMLESS]
    if root is not None and not errors:
        return root
    line, cause = (errors[0].line, errors[0].message.strip()) if errors else (1, "is not XML")
    mend = "mend the XML there"
    if isinstance(source, bytes) and re.match(rb"(?i)<\?xml[^>]*utf-16", data):
        cause, mend = "declares UTF-16 but is saved otherwise", 'declare encoding="UTF-8"'
    elif "ncoding" in cause:
        mend = "save the file as UTF-8, or declare its encoding"
    elif "mismatch" in cause or "Premature end" in cause:
        mend = "close the tag that is left open"
    elif re.search("amplification|Excessive depth|loop", cause):
        cause, mend = "tags or entities nest past the limit", "is it the right file?"
    problem = Problem("malformed-xml", f"line {line}", " ".join(cause.split())[:200], mend)
    raise XmlError(where, problem, root)


def read_yaml(path: Path, section: type[S], problems: list[Problem] | None = None) -> S:
    """The file at `path`, as an instance of `section`.

    Given `problems`, faulty top-level keys are noted there and left out, where that helps.
    """
    return parse_section(read_bytes(path, MAX_YAML_BYTES), section, path, problems)


@dataclass(frozen=True)
class TableRow:
    """A line of a table, by column name."""

    line: int
    values: Mapping[str, Any]

    def __getitem__(self, column: str) -> Any:
        return self.values[column]


def read_table(
    path: Path,
    columns: Sequence[str],
    *,
    text: Collection[str] = (),
    optional: Collection[str] = (),
) -> list[TableRow]:
    """The rows of a CSV file, as a spreadsheet of any country saves it.

    Cells are finite numbers, except in the columns named in `text`. The columns named in
    `optional` may be missing or have empty cells. Other columns, and titles above the header, are
    passed over.
    """
    try:
        content = read_bytes(path, MAX_TABLE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise LegkinError(f"{path}: line {line} is not UTF-8; save it as CSV UTF-8") from None
    names = list(dict.fromkeys([*columns, *text, *optional]))
    required = [name for name in names if name not in optional]
    try:
        delimiter, header, lines = _find_header(path, content, required)
        rows = list(_rows(path, header, lines, names, required))
    except csv.Error as error:
        raise LegkinError(f"{path}: not a CSV file: {error}") from None
    if not rows:
        raise LegkinError(f"{path}: no rows below the header; add the measurements")
    cells = [cell for _, row in rows for name, cell in row.items() if name not in text]
    decimal = _decimal_marks(cells, delimiter)
    for line, row in rows:
        for name in row.keys() - text:
            try:
                row[name] = _number(row[name], decimal)
            except ValueError:
                raise LegkinError(
                    f"{path}: line {line}, column {name!r}: {row[name][:40]!r} is not a plain "
                    "number; write it like 1234.5, with no unit or thousands separator"
                ) from None
    return [TableRow(line, row) for line, row in rows]


Lines = Iterator[tuple[int, list[str]]]


def as_text_cells(names: Iterable[str]) -> list[str]:
    """`names` for a CSV file. One that a spreadsheet would run as a formula gets an apostrophe."""
    return [f"'{name}" if _FORMULA.match(name) else name for name in names]


def _lines(content: str, delimiter: str) -> Lines:
    reader = csv.reader(
        io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True
    )
    for row in reader:
        cells = [cell[cell[:1] == "'" and bool(_FORMULA.match(cell)) :].strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


def _find_header(path: Path, content: str, required: list[str]) -> tuple[str, list[str], Lines]:
    """The delimiter is the one that splits a line near the top into the required names."""
    lacking = required
    for delimiter in ",;\t":
        lines = _lines(content, delimiter)
        for _, (_, cells) in zip(range(20), lines, strict=False):
            cells[0] = re.sub(r"^#\s*(?=.)", "", cells[0])  # as NumPy writes a header
            keys = set(map(_key, cells))
            missing = [name for name in required if _key(name) not in keys]
            if not missing:
                while not cells[-1]:
                    cells.pop()
                return delimiter, cells, lines
            lacking = min(lacking, missing, key=len)
    raise LegkinError(
        f"{path}: no column {lacking[0]!r}; the header must name {', '.join(required)}"
    )


def _places(path: Path, header: list[str], names: list[str]) -> dict[str, int]:
    places = {}
    for name in names:
        # A robot may have joints whose names differ only by case, so the exact name wins.
        found = [i for i, cell in enumerate(header) if cell == name] or [
            i for i, cell in enumerate(header) if _key(cell) == _key(name) and cell not in names
        ]
        if len(found) > 1:
            raise LegkinError(f"{path}: two columns are named {name!r}; remove one")
        if found:
            places[name] = found[0]
    return places


def _rows(
    path: Path, header: list[str], lines: Lines, names: list[str], required: list[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    places = _places(path, header, names)
    for line, cells in lines:
        if line > MAX_TABLE_ROWS:
            raise LegkinError(f"{path}: is over the limit of {MAX_TABLE_ROWS} lines")
        if _REMARK.match(cells[0]) and header[0] != "#":  # there it is a row's number
            continue
        if any(cells[len(header) :]):
            raise LegkinError(
                f"{path}: line {line} has more cells than the header; "
                "with commas between cells, write decimals with a point"
            )
        row = {name: cells[i] for name, i in places.items() if i < len(cells) and cells[i]}
        for name in required:
            if name not in row:
                raise LegkinError(f"{path}: line {line} has nothing in column {name!r}; fill it in")
        yield line, row


def _decimal_marks(cells: list[str], delimiter: str) -> str:
    """Which marks are decimal in a cell like 1,234, going by the cells that leave no doubt."""
    plain = "".join(cell for cell in cells if not _THOUSANDS.fullmatch(cell))
    if "," in plain:
        return "" if "." in plain else ","
    return ".," if delimiter == ";" and "." not in plain else "."


def _number(cell: str, decimal: str) -> float:
    if "_" in cell or (_THOUSANDS.fullmatch(cell) and cell[-4] not in decimal):
        raise ValueError(cell)
    value = float(cell.replace("−", "-").replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(cell)
    return value


def write_atomically(path: Path, text: str | bytes) -> None:
    """Write `text` to `path` as UTF-8, so that a crash leaves the old file or the new one."""
    data = text.encode() if isinstance(text, str) else text
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid4().hex}.tmp"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # Renaming would put a file in the place of /dev/null or a pipe.
            Path(path).write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LegkinError(f"{path}: cannot be written: {error.strerror}") from None
