"""As much of CSS as it takes to tell what an SVG shows."""

import logging
import re
from collections import defaultdict

from lxml.etree import _Element as Element

_PROPERTIES = frozenset({
    "display", "visibility", "opacity", "fill", "fill-opacity", "stroke", "stroke-opacity",
    "transform", "transform-origin", "transform-box", "translate", "rotate", "scale",
    "clip-path", "mask", "marker", "marker-start", "marker-mid", "marker-end",
    "overflow", "d", "x", "y", "width", "height", "cx", "cy", "r", "rx", "ry",
    "color", "stroke-width", "fill-rule", "clip-rule", "font", "font-size",
})  # fmt: skip
_PAINT = frozenset({
    "fill", "fill-opacity", "stroke", "stroke-opacity", "color", "stroke-width", "fill-rule",
    "clip-rule", "font", "font-size",
})  # fmt: skip
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SELECTOR = re.compile(r"(?:\*|[\w-]*+)(?:[.#][\w-]++)*+")
_PART = re.compile(r"[.#]?[\w-]+")

_log = logging.getLogger(__name__)

_Rule = tuple[tuple[int, int, int, int], frozenset[str], dict[str, str]]


def _declarations(text: str) -> dict[str, str]:
    """The name of one that is !important ends in "!"."""
    found = {}
    for declaration in text.split(";"):
        name, _, rest = declaration.partition(":")
        value, mark, _ = rest.partition("!")
        if (name := name.strip().lower()) in _PROPERTIES:
            found[name + mark] = value.strip()
    return found


def _blocks(sheet: str) -> list[tuple[str, str]]:
    """The selectors and body of each rule outside @media and the like."""
    blocks, depth, selectors = [], 0, ""
    parts = re.split(r"([{}])", _COMMENT.sub("", sheet))
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{" and depth == 0:
            selectors = text.rpartition(";")[2].strip()
        elif brace == "}" and depth == 1 and not selectors.startswith("@"):
            blocks.append((selectors, text))
        depth = depth + 1 if brace == "{" else max(depth - 1, 0)
    return blocks


class StyleSheet:
    """The rules in `text` that select by tag, class and id. `where` names it in messages."""

    def __init__(self, text: str, where: str) -> None:
        self._rules: dict[str, dict[frozenset[str], _Rule]] = defaultdict(dict)
        self.complete = True  # no rule was beyond us
        hiding = []
        for order, (selectors, body) in enumerate(_blocks(text)):
            values = _declarations(body)
            for selector in map(str.strip, selectors.split(",") if values else ()):
                if _SELECTOR.fullmatch(selector):
                    self._add(selector, order, values)
                    continue
                self.complete = False
                if {name.rstrip("!") for name in values} - _PAINT:
                    hiding.append(repr(selector[:40]))
        if hiding:
            _log.warning("%s: ignoring the style rules for %s", where, ", ".join(hiding[:5]))

    def _add(self, selector: str, order: int, values: dict[str, str]) -> None:
        parts = _PART.findall(selector)
        rank = (selector.count("#"), selector.count("."), len(parts), order)
        rules, needs = self._rules[parts[-1] if parts else "*"], frozenset(parts)
        earlier = rules[needs][2] if needs in rules else {}
        rules[needs] = (rank, needs, earlier | values)

    def values(self, tag: str, element: Element) -> dict[str, str]:
        """The attributes of `element`, a `tag`, overridden by the rules and then by its style."""
        values = dict(element.attrib)
        if self._rules:
            classes = (f".{name}" for name in element.get("class", "").split())
            names = {"*", tag, f"#{element.get('id')}", *classes}
            rules = (rule for name in names for rule in self._rules.get(name, {}).values())
            for _, needs, declared in sorted(rules, key=lambda rule: rule[0]):
                if needs <= names:
                    values |= declared
        values |= _declarations(_COMMENT.sub("", element.get("style", "")))
        return values | {name[:-1]: value for name, value in values.items() if name[-1] == "!"}
