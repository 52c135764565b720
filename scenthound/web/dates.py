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


_MONTHS = {  # how their names begin in the commoner European languages
    1: "jan jän ene gen sty янв", 2: "feb fév fev lut фев", 3: "mar mär maa mrz мар",
    4: "apr avr abr kwi апр",
    5: "may mai mag mei maj мая май", 6: "jun juin giu cze июн", 7: "jul juil lug lip июл",
    8: "aug aoû ago sie авг", 9: "sep set wrz сен", 10: "oct okt ott out paź окт", 11: "nov lis ноя",
    12: "dec dez déc dic gru дек",
}  # fmt: skip
_MONTH_NUMBERS = {start: month for month, starts in _MONTHS.items() for start in starts.split()}
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_WRITTEN = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        rf"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?[ -]?(?:of |de )?"
        rf"(?P<month>[^\W\d]{{3,12}})\.?,?[ -](?:de )?{_YEAR}",
        rf"\b(?P<month>[^\W\d]{{3,12}})\.? (?P<day>\d\d?)(?: ?(?:st|nd|rd|th))?,? {_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
        r"(?<![\w.])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[012]\d)(?![\d.])",
    )
]
_ANY_YEAR = re.compile(r"\d\d(?:\d\d|\.\d\d\.\d\d)")  # which each of those has


def parse_time(text: str) -> float | None:
    """Seconds since the epoch, for what `parse_moment` reads."""
    moment = parse_moment(text)
    return moment.timestamp() if moment else None


def written_date(text: str, language: str = "") -> datetime | None:
    """The day that a short text names in words or numbers, at midnight in UTC.

    3/4/2020 is in March in American English and without a language, and else in April.
    """
    if not _ANY_YEAR.search(text):
        return None
    for found in filter(None, (pattern.search(text.lower()) for pattern in _WRITTEN)):
        name, day, year = found["month"], int(found["day"]), int(found["year"])
        month = (
            int(name) if name.isdecimal() else _MONTH_NUMBERS.get(name[:4]) or _MONTH_NUMBERS.get(name[:3], 0)
        )
        american = language.lower() in ("", "en", "en-us") and day <= 12
        if found.groupdict().get("mark", ".") != "." and (american or month > 12):
            day, month = month, day
        if moment := _parse(f"{year if year > 99 else 2000 + year}-{month}-{day}"):
            return moment
    return None


def parse_moment(text: str) -> datetime | None:
    """A time in the zone that it names, or else in UTC.

    None for what is no date, and for the placeholders that generators write when they know none:
    0000-00-00, or the epoch and before.
    """
    text = text.strip()
    return _parse(text) if 4 <= len(text) <= 64 else None


@lru_cache(maxsize=1024)
def _parse(text: str) -> datetime | None:
    try:
        moment = _iso(text) if text[:4].isdigit() else _rfc_822(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        seconds = moment.timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
    return moment if seconds > 86400 and moment.year < 9999 else None


def _iso(text: str) -> datetime:
    if parts := _LOOSE_ISO.fullmatch(text):
        year, month, day, hour, rest, zone = parts.groups()
        text = f"{year}-{month or 1:0>2}-{day or 1:0>2}T{hour or 0:0>2}{rest or ':00'}{zone or ''}"
    return datetime.fromisoformat(text)


def _rfc_822(text: str) -> datetime:
    return parsedate_to_datetime(_ZONE_WITH_COLON.sub(r"\1\2", text if ":" in text else f"{text} 00:00"))
