"""URLs that grow at each hop, which a page's own URL and its links show without any memory."""

import re
from collections import Counter
from os.path import commonprefix

from scenthound.outcomes import Outcome
from scenthound.records import Link, Record
from scenthound.web.endless import near_links

MAX_PARTS = 24  # segments and parameters; the deepest source trees have about twenty

_NUMBER = re.compile(r"\d+")
_PART = re.compile(r"[/?&]")
_PARAMETER = re.compile(r"(?:[?&]|%(?:25)*(?:3F|26))([\w.-]{1,40})(?:=|%(?:25)*3D)")
_SHORTEST_RUN = 4  # characters in a run of repeats that `_repeats_insertion` accepts


def growing_links(page: Record, path: str) -> list[Link]:
    """The open links whose path, on the same host, is the page's `path` grown by one more repeat.

    Both include the query. Real paths repeat too (/django/django/tree/main/django/), so it takes a third
    occurrence in a row or a fourth anywhere, unless the page is a copy of another and so has already shown
    that its path means nothing.
    """
    before, is_copy = _repeat_counts(path), page.outcome is Outcome.COPY
    frequent = [
        name for name, count in before.items() if count >= (1 if is_copy else 2 if "=" in name else 3)
    ]
    parts = len(_PART.findall(path))
    # Wherever a piece is inserted, one side of any cut stays whole. This cut sets most links apart.
    cut = path.rfind("/", 0, -1) + 3
    head, tail = path[:cut], path[cut:]

    def grows(link: str) -> bool:
        if parts >= MAX_PARTS and len(_PART.findall(link)) > parts:
            return True
        if frequent:
            later = _repeat_counts(link)
            if any(later[name] > before[name] for name in frequent):
                return True
        return (link.startswith(head) or link.endswith(tail)) and _repeats_insertion(path, link)

    near = near_links(page, "/" if frequent or parts >= MAX_PARTS else path[:_SHORTEST_RUN])
    return [link for link, target in near if len(target) > len(path) and grows(target)]


def _repeat_counts(path: str) -> Counter[str]:
    """How often each named folder occurs, and each parameter of a URL nested in the query."""
    folders, _, query = path.partition("?")
    names = [name for name in folders.split("/")[1:-1] if len(name) > 2 and not name.isdigit()]
    if "%3F" in query or "?" in query:
        names += [f"{name}=" for name in _PARAMETER.findall(f"?{query}")]
    return Counter(names)


def _repeats_insertion(path: str, link: str) -> bool:
    at = len(commonprefix([path, link]))  # noqa: RUF071 (by characters, on purpose)
    if not link.endswith(path[at:]):
        return False
    before, added = path[:at], link[at : at + len(link) - len(path)]
    # Short pieces and numbers repeat by chance: Henry_III, /0/0/0.png, ?id=1111, /2020/01/01.
    if added.isdigit():
        return before.endswith(added * 8)
    named = len(added.strip("/")) > 2 and not added.strip("/.-_,").isdigit()
    return before.endswith(added * (2 if named else 4)) or _NUMBER.sub("#", before).endswith(
        _NUMBER.sub("#", added) * 6
    )
