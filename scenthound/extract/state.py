"""Read the data that a page's scripts carry for the browser to build it from, without running them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

MAX_DEPTH = 40
_MAX_SCRIPTS, _MAX_ASSIGNMENTS = 200, 10
_ASSIGNED = re.compile(
    r"""(?:\b__\w{1,40}|\b\w{0,30}(?:State|STATE|Data|DATA))(?:['"]\])?\s*=\s*(JSON\.parse\(\s*)?(?=[{\["])"""
)
_decode = json.JSONDecoder(strict=False).raw_decode


def linked_data_of(scripts: Iterable[LexborNode]) -> Iterator[Any]:
    """The value of each JSON-LD script."""
    for script in islice(scripts, _MAX_SCRIPTS):
        if _type(script) == "application/ld+json":
            yield loaded(script.text_lexbor())


def states_of(scripts: Iterable[LexborNode]) -> Iterator[Any]:
    """The value of each JSON script, such as `__NEXT_DATA__`, and JSON that others assign to a variable."""
    for script in islice(scripts, _MAX_SCRIPTS):
        kind, source = _type(script), script.text_lexbor()
        if kind == "application/json":
            is_flat = script.id == "__NUXT_DATA__" or "data-nuxt-data" in script.attrs
            yield _unflattened(loaded(source)) if is_flat else loaded(source)
        elif kind in ("", "module") or kind.endswith("javascript"):
            for found in islice(_ASSIGNED.finditer(source), _MAX_ASSIGNMENTS):
                value = loaded(source, found.end())
                yield loaded(value) if found[1] and isinstance(value, str) else value


def loaded(source: str, start: int = 0) -> Any:
    """The JSON value that begins there, or None."""
    with suppress(ValueError, RecursionError):
        return _decode(source[start:].lstrip())[0]
    return None


def _type(script: LexborNode) -> str:
    return (script.attrs.get("type") or "").partition(";")[0].strip().lower()


def _unflattened(values: Any) -> Any:
    """Nuxt lists each value once, and its arrays and objects hold positions in that list."""
    used: set[int] = set()

    def value_at(place: Any, depth: int) -> Any:
        if not isinstance(place, int) or not 0 <= place < len(values) or depth > MAX_DEPTH:
            return None
        if not isinstance(value := values[place], dict | list):
            return value
        if place in used:  # which also ends a cycle
            return None
        used.add(place)
        if isinstance(value, dict):
            return {name: value_at(item, depth + 1) for name, item in value.items()}
        if len(value) == 2 and isinstance(value[0], str):  # a wrapper, such as ["Reactive", 1]
            return value_at(value[1], depth + 1)
        return [value_at(item, depth + 1) for item in value]

    return value_at(0, 0) if isinstance(values, list) else None
