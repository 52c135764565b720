"""Turn what the user typed, in any of the three places, into checked option values."""

import difflib
import math
import os
import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, get_args, get_origin

from scenthound.errors import UsageError
from scenthound.extract.fields import check_fields
from scenthound.fetching.retry_policy import RetryPolicy
from scenthound.inputs.config import read_config
from scenthound.options import OPTIONS, Options, flag
from scenthound.orderings import registry
from scenthound.web.access import check_access
from scenthound.worker.scoring import is_judged_anew

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
WEB_URL = re.compile(r"https?://", re.IGNORECASE)
SHARES = ("min_relevance", "revisit_share")
#: Commas cannot be part of these options' items, so they may separate them.
COMMA_SEPARATED = ("tune", "weights", "without", "internal_network")
#: `-a` takes each name once, so these options take their items a line each, or apart by spaces.
SPACE_SEPARATED = ("urls", "example", "counter_example", "logs")
#: What Scrapyd adds to a spider's arguments.
SCRAPYD_ARGUMENTS = ("_job", "_version")


def parse_options(raw: Mapping[str, object], defaults: Mapping[str, object] = {}) -> dict[str, Any]:
    """Typed values for the options in `raw`, over those of its --config file, over `defaults`."""
    given = _converted({name: value for name, value in raw.items() if name not in SCRAPYD_ARGUMENTS})
    if given.get("config"):
        values = read_config(given["config"])
        try:
            given = _converted(values) | given
        except UsageError as error:
            raise UsageError(f"{given['config']}: {error}") from None
    return _converted(defaults) | given


def check_options(options: Options) -> None:
    """Refuse values and combinations that cannot work, before anything is stored."""
    if options.context and not options.keyword:
        raise UsageError("--context needs --keyword")
    if options.semantic and options.order != "adaptive" and "judging" in options.without:
        raise UsageError(f"--without judging, --semantic works with --order adaptive, not {options.order}")
    if options.study and (options.order != "bfs" or options.contexts_only):
        raise UsageError("--study is breadth-first and needs the documents: drop --order and --contexts-only")
    if options.judge and not options.has_topic:
        raise UsageError("--judge needs a --topic to judge pages by")
    if options.judge and not is_judged_anew(options):
        raise UsageError(
            "--judge has no effect --without judging, with --contexts-only, or if your ordering judges pages"
        )
    if options.now:
        parse_now(options.now)
    if options.metrics_port:
        parse_metrics_port(options.metrics_port)
    registry.check_options(options)
    check_fields(options.field)
    check_access(options)
    RetryPolicy(options.retry_for)


def check_judge_given(given: Mapping[str, object]) -> None:
    for name in ("judge_model", "judge_budget", "judge_time"):
        if name in given and "judge" not in given:
            raise UsageError(f"{flag(name)} needs --judge, which is never kept from an earlier command")


def parse_now(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"--now takes a time like 2026-01-31T02:00:00Z, not {text!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def parse_metrics_port(text: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:\[?(.+?)\]?:)?([0-9]{1,5})", text)
    if parts is None or int(parts[2]) > 65535:
        raise UsageError(f"--metrics-port takes PORT or HOST:PORT, not {text!r}")
    return parts[1] or "127.0.0.1", int(parts[2])


def _converted(raw: Mapping[str, object]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for spelling, value in raw.items():
        name = spelling.strip().lstrip("-").lower().replace("-", "_")
        if name not in OPTIONS:
            close = difflib.get_close_matches(name, OPTIONS, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise UsageError(f"there is no option {spelling!r}{hint}")
        if name == "seeds" and (isinstance(value, list) or WEB_URL.match(str(value))):
            given["urls"] = [*given.get("urls", []), *_value("urls", value)]
        elif name == "urls":
            given[name] = [*_value(name, value), *given.get(name, [])]
        elif value is not None:
            given[name] = _value(name, value)
    # --logs takes every word up to the next flag, and so the start URLs that follow it.
    if urls := [word for word in given.get("logs", ()) if WEB_URL.match(word)]:
        given["logs"] = [word for word in given["logs"] if word not in urls]
        given["urls"] = [*given.get("urls", []), *urls]
    return given


def _value(name: str, raw: object) -> Any:
    kind = OPTIONS[name].type
    if get_origin(kind) is list:
        return [_scalar(name, str, item) for item in _items(name, raw)]
    if get_origin(kind) is dict:
        pairs = raw.items() if isinstance(raw, dict) else [_pair(name, item) for item in _items(name, raw)]
        return {key: _scalar(name, get_args(kind)[1], value) for key, value in pairs}
    return _scalar(name, (get_args(kind) or [kind])[0], raw)


def _items(name: str, raw: object) -> list[str]:
    if isinstance(raw, list | tuple):
        items = [str(item) for item in raw]
    elif name == "urls":
        items = re.split(r"\s+|,(?=https?://)", str(raw))
    else:
        items = (
            str(raw).split()
            if name in SPACE_SEPARATED and not os.path.exists(str(raw))
            else str(raw).splitlines()
        )
    if name in COMMA_SEPARATED:
        items = [part.strip() for item in items for part in item.split(",")]
    return [item for item in items if item]


def _pair(name: str, item: str) -> tuple[str, str]:
    key, equals, value = item.partition("=")
    if not (key.strip() and equals):
        raise UsageError(f"{flag(name)} takes {OPTIONS[name].metadata['metavar']}, not {item!r}")
    return key.strip(), value.strip()


def _scalar(name: str, kind: object, raw: object) -> Any:
    if isinstance(raw, list | dict):
        raise UsageError(f"{flag(name)} takes one value, not several")
    text = str(raw)
    if kind is bool:
        if text.strip().lower() not in TRUTH:
            raise UsageError(f"{flag(name)} is true or false, not {text!r}")
        return TRUTH[text.strip().lower()]
    if kind is not str:
        return _number(name, text.strip(), whole=kind is int)
    choices = OPTIONS[name].metadata["choices"]
    choice = unicodedata.normalize("NFKC", text).strip().lower().replace("_", "-")
    if choice in (registry.NAMES if name == "order" else choices):
        return choice
    if choices:
        raise UsageError(f"{flag(name)} takes one of {', '.join(choices)}, not {text!r}")
    try:
        # Under an ASCII locale, Python hands over the bytes of other characters as lone surrogates.
        return (
            text
            if name in ("out", "seeds", "answers", "logs", "config", "browser")
            else text.encode(errors="surrogateescape").decode()
        )
    except UnicodeError:
        raise UsageError(f"{flag(name)} is not UTF-8 text") from None


def _number(name: str, text: str, whole: bool) -> float:
    about = OPTIONS[name].metadata
    unit = SECONDS.get(text[-1:]) if about["metavar"] == "SECONDS" else None
    try:
        number = float(text[:-1]) * unit if unit else float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (whole and not number.is_integer()):
        raise UsageError(f"{flag(name)} takes a {'whole ' * whole}number, not {text!r}")
    if about["least"] is not None and number < about["least"]:
        raise UsageError(f"{flag(name)} must be at least {about['least']}, not {text}")
    if number > (most := 1 if name in SHARES else 10**15):
        raise UsageError(f"{flag(name)} must be at most {most}, not {text}")
    return int(number) if whole else number
