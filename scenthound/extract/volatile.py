"""A hash that changes when a page's content does, and not when its clocks and counters do.

A number is ignored only inside a phrase that shows it to be a clock or a counter. Prices, opening
hours and the dates of events are content.
"""

import re
from collections.abc import Iterator

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from scenthound.extract.scanning import Scanner
from scenthound.records import Link

_SHORT_LINE = 200
_MAX_SCANNED = 2**20  # bytes. A longer text could have more matches than should be held at once.
_EDGE = 2  # lines at the top and bottom, where a date that stands alone is today's

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day|[a-z]{0,2})\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}"
    rf"|(?:{_DAY}[ -](?:of\ )?{_MONTH}|{_MONTH}\ {_DAY}(?!\d))(?:[ ,-]{{1,2}}\d{{4}})?"
)
_TIME = (
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?(?:\ ?[+-]\d\d:?\d\d)?)?"
    r"(?:\ ?(?:[ap]\.?m\b\.?|(?:utc|gmt|[a-z]{1,2}[sd]t|cet|uhr|z)\b)){0,2}(?:\ 20\d\d\b)?"
)
_PART = rf"(?:{_DATE}|{_TIME}|{_WEEKDAY})"
_MOMENT = rf"{_PART}(?:(?:t|[ ,-]{{1,3}}(?:(?:at|on)\ )?){_PART}){{0,3}}"
_NUMBER = r"\d[\d,.]{0,15}+[km]?"
_COUNTED = r"""(?:(?:page\ ?)?views|visits|visitors|hits|reads|likes|shares|followers|downloads|queries
    |aufrufe|besucher|vues|visites|visitas|просмотр\w*|次?(?:浏览|阅读|访问)\w?)"""
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|[smhd])s?"
_PHRASES = re.compile(
    rf"""\b(?:
        (?:generated|rendered|served|cached|retrieved|printed|built|refreshed|updated|modified|as\ of|now
           |today|(?:current|server|local|the)\ (?:time|date)(?:\ and\ time)?|time\ now|clock|stand)
           (?:\ (?:is|on|at|in|now|here)\b){{0,3}}[ :,]{{1,3}}{_MOMENT}
        | (?:{_NUMBER}|an?)\ ?{_UNIT}\ ago | just\ now | vor\ \d+\ \w+n\b
        | {_NUMBER}\ ?{_COUNTED}\b
        | (?:{_COUNTED}|visitor|visit|counter|online)
           (?:\ (?:count|counter|number|no\.?|today|so\ far|now)){{0,2}}[ :：\#]{{1,3}}{_NUMBER}
        | {_NUMBER}(?:st|nd|rd|th)?\ (?:visitor|(?:users?|people|guests?|members?)\ (?:are\ )?
           (?:currently\ )?(?:online|viewing|reading))
        | (?:viewed|visited|accessed|read|seen|downloaded|loaded)\ {_NUMBER}\ times
        | (?:request|ray|trace|session)[ -]id[ :=]{{1,3}}[\w-]+
        | (?:load|render|execution|generation)\ time[ :]{{1,3}}{_NUMBER}
        | (?:generated|rendered|served|loaded)\ (?:in|at)\ {_NUMBER}(?![:/-])
    )""",
    re.X,
)
#: Each phrase has one of these, and looking for them is much quicker.
_CUES = re.compile(
    "generated|rendered|served|cached|retrieved|printed|built|refreshed|modified|as of|now|today|time|date"
    "|clock|stand|ago|vor |view|visit|hits|read|likes|shares|followers|downloads|queries|aufrufe|besucher"
    "|vues|просмотр|浏览|阅读|访问|counter|online| id|-id"
)
_ADVERT = re.compile(
    r"\W{0,2}(?:ad|advert|advertisement|sponsored(?: by| link| content)?|anzeige|werbung) ?(?:[:|\]–—]|- )",
    re.I,
)
_ADVERT_LINE = re.compile(rf"\n{_ADVERT.pattern}.*", re.I)
_SECONDS = re.compile(r":[0-5]\d:[0-5]\d")
#: A line in which `_PHRASES`, `_ADVERT` or `_SECONDS` matches has one of these, in UTF-8. Few others do.
_SUSPECTS = Scanner(
    [
        "(generated|rendered|served|cached|retrieved|printed|built|refreshed|updated|modified|as of|now|today"
        r"|time|date|clock|stand|loaded)( (is|on|at|in|now|here))*[ :,]+"
        r"([^a-z :,\n]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)",
        r" ago|just now|vor [^a-z\n]|(request|ray|trace|session)[ -]id|[^a-z][km]? times",
        "views|visit|hits|reads|likes|shares|followers|downloads|queries|aufrufe|besucher|vues|осмотр|ОСМОТР"
        "|浏览|阅读|访问|counter|online|viewing|(users?|people|guests?|members?|are|currently) reading",
        r"(ad|advert|advertisement|sponsored( by| link| content)?|anzeige|werbung) ?([:|\]]|–|—|- )",
        r":[0-5][0-9\x80-\xff]{1,4}:[0-5]",
    ]
)
_ANY_MOMENT = re.compile(rf"\b{_MOMENT}")
_LONE_MOMENT = re.compile(rf"(?:(?:time|date): )?(?=.*(?::\d\d|day\b)){_MOMENT}\.?")
_DIGIT = re.compile("[0-9]")
_DURATION = re.compile(r"record|duration|length|runtime|finish|lap\b")
#: A parameter's value that is made anew for each request: a time, a signature or a token.
_TOKEN = re.compile(
    r"=(?:1\d{9}(?:\d{3})?|\d{8}T\d{6}Z"
    r"|(?=[^&]*\d)(?=[^&]*[a-zA-Z])[\w%.~=]{16,}|[0-9a-f-]{36})(?=&|$)"
)


def link_hash(links: list[Link], text: str, stable_text: str) -> int:
    """A hash of where the links in the text lead, less those in adverts and volatile parts."""
    total, has_volatile = 0, len(text) != len(stable_text)
    adverts = [line.span() for line in _ADVERT_LINE.finditer(f"\n{text}")] if links else []
    for link in links:
        if link.at < 0 or (has_volatile and link.anchor[:20] not in stable_text):
            continue
        if adverts and any(start <= link.at < end for start, end in adverts[:100]):
            continue
        if "?" in link.url and _TOKEN.search(link.url, link.url.index("?")):
            path, _, query = link.url.partition("?")
            total ^= xxh3_64_intdigest(f"{path.partition(';')[0]}?{_TOKEN.sub('', query)}".encode()) >> 1
        else:
            total ^= link.key
    return total


def content_hash(title: str, text: str) -> str:
    data = text.encode(errors="replace")
    lines = [title.encode(errors="replace"), *data.split(b"\n")]
    last = len(lines) - 1
    edges = {*range(min(_EDGE, last) + 1), *range(max(0, last + 1 - _EDGE), last + 1)}
    for number in edges.union(_suspect_lines(data) if len(data) <= _MAX_SCANNED else range(last)):
        line = lines[number].decode()
        if len(line) > _SHORT_LINE:
            # Old pages run their small print on from the last paragraph.
            if number == last or (_SECONDS.search(line) and (number or _SECONDS.search(text))):
                line = _PHRASES.sub("#", line.lower()) if _needs_mask(line) else line
        elif _ADVERT.match(line):
            line = ""
        elif _DIGIT.search(line) or " ago" in line or "ust now" in line:
            line = _steady(line, at_edge=number in edges)
        lines[number] = line.encode()
    return xxh3_128_hexdigest(b"\n".join(filter(None, lines)))


def _suspect_lines(text: bytes) -> Iterator[int]:
    """The numbers, from 1, of the lines that may hold a phrase, an advert or a clock."""
    number, start = 1, 0
    for end in sorted(end for _, end in _SUSPECTS.scan(text)):
        number, start = number + text.count(b"\n", start, end), end
        yield number


def _needs_mask(line: str) -> bool:
    tail = line[-_SHORT_LINE:].lower()
    return bool(_SECONDS.search(line) or (_CUES.search(tail) and _PHRASES.search(tail)))


def _steady(line: str, at_edge: bool) -> str:
    lower = masked = line.lower()
    if at_edge and _LONE_MOMENT.fullmatch(lower) and not re.search(r":\d\d ?- ?\d\d?:", lower):
        return "#"
    if _CUES.search(lower):
        masked = _PHRASES.sub("#", lower)
    if _SECONDS.search(masked) and not _DURATION.search(masked):  # nothing is scheduled to the second
        masked = _ANY_MOMENT.sub(lambda moment: "#" if _SECONDS.search(moment[0]) else moment[0], masked)
    return line if masked == lower else masked
