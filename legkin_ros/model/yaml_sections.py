"""YAML into a validated Section, with errors that give the line and the key."""

import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.section import BLANK, Section

MAX_VALUES = 100_000  # once aliases are expanded

S = TypeVar("S", bound=Section)
Key = tuple[str | int, ...]


def parse_section(data: bytes, section: type[S], path: Path, noted: list[Problem] | None) -> S:
    """The YAML in `data` as an instance of `section`. `noted` is `read_yaml`'s `problems`.

    Problems get the section's name as their code. Validators get `path` as their context.
    """
    code = section.__name__.lower()
    lines: dict[Key, int] = {}
    try:
        node = yaml.compose(data, yaml.SafeLoader)
        values = {} if node is None else _plain(node, (), lines)
        return section.model_validate(values, context=path)
    except ValidationError as error:
        problems = [_explain(detail, section, lines, code) for detail in _causes(error)]
        faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
        if noted is not None and faulty:
            with suppress(ValidationError):
                rest = section.model_validate({k: values[k] for k in values.keys() - faulty})
                noted += problems
                return rest
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"line {mark.line + 1}" if mark else "the file"
        cause = str(error.problem)
        mend = "indent with spaces, not tabs" if "\\t" in cause else "mend the YAML there"
        if ":\xa0".encode() in data:
            mend = "replace the non-breaking space after a colon with a plain one"
        problems = [Problem(code, where, cause, mend)]
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        problems = [Problem(code, f"line {line}", "is not UTF-8 text", "save the file as UTF-8")]
    except RecursionError:
        problems = [Problem("too-large", "the file", "nests too deeply", "is it the right one?")]
    raise FileError(path, *problems)


def _plain(node: yaml.Node, key: Key, lines: dict[Key, int]) -> Any:
    """Dicts, lists and scalars. Keys stay text, since joints do get names like 08 or on."""
    lines.setdefault(key, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES:
        raise yaml.MarkedYAMLError(problem=f"holds over {MAX_VALUES} values")
    if isinstance(node, yaml.ScalarNode):
        # A quoted "-1" may be a sign or a name; as a number it serves for both.
        plain = not node.style or re.fullmatch(r"-?[1-9][0-9]{0,9}", node.value)
        return _scalar(node.value) if plain else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*key, i), lines) for i, item in enumerate(node.value)]
    values = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode) or name.value in values:
            cause = "a key must be a name"
            if isinstance(name, yaml.ScalarNode):
                cause = f"{name.value!r} is given twice"
            raise yaml.MarkedYAMLError(problem=cause, problem_mark=name.start_mark)
        lines[*key, name.value] = name.start_mark.line + 1
        values[name.value] = _plain(value, (*key, name.value), lines)
    if not any(name.value == "<<" and not name.style for name, _ in node.value):  # quoted, a name
        return values
    bases = values.pop("<<")
    for base in bases if isinstance(bases, list) else [bases]:
        if not isinstance(base, dict):
            raise yaml.MarkedYAMLError(problem="<< needs a mapping", problem_mark=node.start_mark)
        values = base | values
    return values


def _scalar(text: str) -> Any:
    """As YAML 1.2 reads it. PyYAML follows 1.1, where ID 010 is 8 and a gear of 1:30 is 90."""
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return int(text)
    if re.fullmatch(r"0x[0-9a-fA-F]{1,30}", text):
        return int(text, 16)
    if re.fullmatch(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+)([eE][-+]?[0-9]+)?", text):
        return float(text)
    # true and false stay text: pydantic makes them booleans where one is due, and never 1 or 0.
    return None if text.lower() in ("~", "null") else text or BLANK


def _causes(error: ValidationError) -> list[ErrorDetails]:
    """Unknown keys first: a misspelt key also shows up as a missing one."""
    return sorted(error.errors()[:100], key=lambda detail: detail["type"] != "extra_forbidden")


def _explain(
    detail: ErrorDetails, section: type[Section], lines: dict[Key, int], code: str
) -> Problem:
    key = detail["loc"]
    known = next((key[:n] for n in range(len(key), 0, -1) if key[:n] in lines), ())
    name = ".".join(map(str, key))
    where = f"line {lines[known]}, {name}" if known else name or "the file"
    given = detail["input"]
    if detail["type"] == "extra_forbidden":
        valid = _keys(section, key[:-1])
        close = get_close_matches(str(key[-1]).lower(), valid, n=1)
        mend = f"did you mean {close[0]!r}?" if close else f"choose from: {', '.join(valid)}"
        if str(key[-1]).isdigit():
            mend = "write decimals with a point, not a comma"
        return Problem(code, where, "unknown key", mend)
    if given is BLANK:
        return Problem(code, where, "is empty", "give it a value, or remove the key")
    if detail["type"] == "missing":
        return Problem(code, where, "is missing", "add it")
    if key == ("version",):
        mend = "this release reads version 1"
        return Problem(code, where, f"is {given!r:.60}", mend)
    need = detail["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    need = re.sub(r"a valid dictionary.*", "keys with values", need)
    need = need.replace("a valid tuple", "a list").replace("Tuple should", "it should")
    if isinstance(given, dict) or (isinstance(given, list) and dict in map(type, given)):
        return Problem(code, where, "cannot be used", need)
    return Problem(code, where, "is null" if given is None else f"is {given!r:.60}", need)


def _keys(section: type[Section], key: Key) -> list[str]:
    """The keys that the section at `key` takes."""
    for part in key:
        if part in section.model_fields:
            section = _section_in(section.model_fields[str(part)].annotation) or section
    return list(section.model_fields)


def _section_in(annotation: Any) -> type[Section] | None:
    arguments = get_args(annotation)
    if not arguments and isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, arguments)), None)


def describe(error: ValidationError, section: type[Section]) -> str:
    """One line about values that came from a program rather than a file."""
    return str(_explain(_causes(error)[0], section, {}, ""))
