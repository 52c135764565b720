"""Times as HTTP headers, sitemaps, feeds and page metadata write them."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

_LOOSE_ISO = re.compile(
    r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T\s]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*"
    r"(?:Z|UTC|GMT)?\s*([+-]\d\d(?::?\d\d)?)?)?)?)?Z?",
    re.IGNORECASE | re.ASCII,
)
_ZONE_WITH_COLON = re.compile(r"( [+-]\d\d):(\d\d)$")


def parse_time(text: str) -> float | None:
    """Seconds since the epoch; a time without a zone is in UTC.

    None for what is no date, and for the placeholders that generators write when they know none:
    0000-00-00, or the epoch and before.
    """
    text = text.strip()
    return _parse(text) if 4 <= len(text) <= 64 else None


@lru_cache(maxsize=1024)
def _parse(text: str) -> float | None:
    try:
        moment = _iso(text) if text[:4].isdigit() else _rfc_822(text)
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
    return seconds if seconds > 86400 and moment.year < 9999 else None


def _iso(text: str) -> datetime:
    if parts := _LOOSE_ISO.fullmatch(text):
        year, month, day, hour, rest, zone = parts.groups()
        text = f"{year}-{month or 1:0>2}-{day or 1:0>2}T{hour or 0:0>2}{rest or ':00'}{zone or ''}"
    return datetime.fromisoformat(text)


def _rfc_822(text: str) -> datetime:
    return parsedate_to_datetime(_ZONE_WITH_COLON.sub(r"\1\2", text if ":" in text else f"{text} 00:00"))
