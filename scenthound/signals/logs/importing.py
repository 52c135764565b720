"""Counts the visits in the lines that no earlier import has seen."""

import mmap
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.amounts import counted
from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.records import Link
from scenthound.signals.logs import counts
from scenthound.signals.logs.clients import Clients
from scenthound.signals.logs.counts import Counts
from scenthound.signals.logs.files import LogFile, Trace, log_files
from scenthound.signals.logs.formats import Reader
from scenthound.signals.logs.targets import NO_REQUEST, HostUnknownError, Targets

UNREADABLE = "unreadable"
FORMATS = "common, combined, virtual-host, W3C, JSON lines, AWS or HAProxy"
_HELD_ROWS = 100_000
_SERVED = frozenset({"200", "203", "304"})
_STATUS_CLASSES = {"2": "partial or empty answers", "3": "redirects"}


@dataclass
class LogReport:
    """What an import of access logs counted and skipped."""

    files: int = 0
    old_lines: int = 0  # counted by an earlier import, or in another of the files
    visits: int = 0  # new ones
    skipped: Counter[str] = field(default_factory=Counter)  # new lines, by reason
    warnings: list[str] = field(default_factory=list)
    urls: int = 0  # this and the rest cover earlier imports too
    counts: Counts = field(default_factory=Counts)
    accuracies: Counts | None = None

    def lines(self) -> list[str]:
        if not self.files:
            return []
        new = self.visits + self.skipped.total()
        old = f", {self.old_lines:,} counted before" if self.old_lines else ""
        lines = [f"Access logs: {counted(self.visits, 'visit')} in {counted(new, 'new line')}{old}."]
        if self.skipped:
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.skipped.most_common())
            lines.append(f"Lines skipped: {reasons}.")
        if self.urls:
            lines.append(f"Visits to {self.urls:,} URLs: {self.counts}.")
            lines.append(
                f"Accuracies: {self.accuracies or 'too short a log to measure, so all weigh the same'}."
            )
        return lines + self.warnings


class _Pairs:
    """The pairs of visitor and URL met in this import: a Bloom filter of 32 MiB that is never stored."""

    _WORDS = 2**22
    _FULL = 20_000_000  # up to here, fewer than 1 new pair in 100 is taken for an old one

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        # Pages of an anonymous map take memory only once they are touched.
        self._words, self._held = memoryview(mmap.mmap(-1, self._WORDS * 8)).cast("Q"), 0

    def is_new(self, visitor: bytes, key: int) -> bool:
        code = xxh3_64_intdigest(visitor, key)
        place = code >> 42
        bits = 1 << (code & 63) | 1 << (code >> 6 & 63) | 1 << (code >> 12 & 63) | 1 << (code >> 18 & 63)
        word = self._words[place]
        if word & bits == bits:
            return False
        self._words[place] = word | bits
        self._held += 1
        if self._held > self._FULL:
            self._clear()
        return True


class Import:
    """One import of access logs into the database of counts."""

    def __init__(self, options: Options, seeds: Sequence[str]) -> None:
        self._names = options.logs
        self._clients = Clients(options.internal_network, options.user_agent)
        self._targets = Targets(seeds, options.log_host)
        self._pairs = _Pairs()
        self._days: dict[tuple[int, int], list[int]] = {}
        self._pages: dict[int, Link] = {}
        self._day = 0  # the latest line's, for lines without a readable date
        self._report = LogReport()

    def run(self, db: sqlite3.Connection) -> LogReport:
        report = self._report
        with ExitStack() as stack:
            # The oldest first, so that a visitor is unique on the day of the first visit.
            for file in sorted(log_files(self._names, stack), key=_first_day):
                self._take(file, db)
                report.files += 1
        self._flush(db)
        if report.visits:
            counts.weigh(db)
        report.urls, *four = db.execute(
            "SELECT count(*), sum(te), sum(ue), sum(ti), sum(ui) FROM totals"
        ).fetchone()
        report.counts, report.accuracies = Counts(*(count or 0 for count in four)), counts.accuracies(db)
        return report

    def _take(self, file: LogFile, db: sqlite3.Connection) -> None:
        stored = [
            (row, msgspec.msgpack.decode(data, type=Trace))
            for row, data in db.execute("SELECT * FROM traces")
        ]
        # A log that was counted for the wrong site is counted anew once --log-host puts that right.
        assumed = self._targets.assumed
        known = file.recognise([trace for _, trace in stored if trace.site in ("", assumed) or not assumed])
        trace = known or Trace()
        try:
            self._read(file, trace, db)
        except HostUnknownError:
            raise UsageError(
                f"{file.name} names no host, and the seeds have several: give its site with --log-host"
            ) from None
        if file.damage:
            self._report.warnings.append(file.damage)
        if trace.length:
            row = next((row for row, old in stored if old is trace), None)
            db.execute("REPLACE INTO traces VALUES (?, ?)", (row, msgspec.msgpack.encode(trace)))

    def _read(self, file: LogFile, trace: Trace, db: sqlite3.Connection) -> None:
        """Count what follows the trace, and extend it."""
        reader, report, old = Reader(self._targets.names), self._report, trace.length
        offset = number = first_unreadable = 0
        readable = bool(old)
        for block in file.blocks():
            start, offset = offset, offset + len(block)
            if start < old:
                # A line belongs to the import that saw its start.
                end = block.find("\n", old - start - 1) + 1 or len(block)
                number += self._skim(block[:end], reader)
                trace.extend(block[old - start : end])
                block = block[end:]
                if not block:
                    continue
            if not block.endswith("\n") and readable and not _is_whole(block.strip(), reader):
                break  # the server is still writing this line
            lines = block.removesuffix("\n").split("\n")
            hits, unreadable = self._count(lines, reader, trace)
            readable = readable or hits > 0
            first_unreadable = first_unreadable or (unreadable and number + unreadable)
            number += len(lines)
            trace.extend(block)
            if len(self._days) > _HELD_ROWS:
                self._flush(db)
        if not readable and (first_unreadable or file.damage):
            raise UsageError(file.damage or f"{file.name} has no line of an access log ({FORMATS})")
        if not offset:
            report.warnings.append(f"{file.name} is empty.")
        if first_unreadable:
            report.warnings.append(f"{file.name}: line {first_unreadable:,} is the first that is unreadable.")

    def _skim(self, text: str, reader: Reader) -> int:
        """Pass over old lines, but for their directives. Return how many there were."""
        directives = [line for line in text.split("\n") if line[:1] == "#"] if "\n#" in "\n" + text else []
        for directive in directives:
            reader.directive(directive)
        lines = text.count("\n") + (not text.endswith("\n"))
        self._report.old_lines += lines - len(directives)
        return lines

    def _count(self, lines: list[str], reader: Reader, trace: Trace) -> tuple[int, int]:
        """Return how many lines were readable, and the number of the first that was not."""
        skipped, days, read, is_new = self._report.skipped, self._days, reader.hit, self._pairs.is_new
        refusal, visitor_of, page_of = self._clients.refusal, self._clients.visitor, self._targets.page
        hits = visits = first_unreadable = 0
        for number, line in enumerate(lines, 1):
            line = line.strip(" \x00\x1a\ufeff")  # a log that is emptied in place may start with zeros
            if not line or line[0] == "#" or line.isspace():
                reader.directive(line)
                continue
            hit = read(line)
            if hit is None:
                skipped[UNREADABLE] += 1
                first_unreadable = first_unreadable or number
                continue
            hits += 1
            client, host, scheme, day, method, target, status, agent = hit
            page: Link | str
            if len(target) < 2 and target != "/":
                page = NO_REQUEST
            elif status not in _SERVED:
                page = _STATUS_CLASSES.get(status[0], "errors")
            elif method != "GET":
                page = "other methods"
            else:
                page = refusal(agent) or page_of(host, scheme, target)
            if isinstance(page, str):
                skipped[page] += 1
                continue
            if not host:
                trace.site = self._targets.assumed
            self._day = day = day or self._day
            four = days.get((day, page.key))
            if four is None:
                four = days[day, page.key] = [0, 0, 0, 0]
                self._pages[page.key] = page
            visitor, internal = visitor_of(client)
            four[2 * internal] += 1
            four[2 * internal + 1] += is_new(visitor, page.key)
            visits += 1
        self._report.visits += visits
        return hits, first_unreadable

    def _flush(self, db: sqlite3.Connection) -> None:
        pages = ((page.key, page.url, page.host) for page in self._pages.values())
        db.executemany("INSERT OR IGNORE INTO pages VALUES (?, ?, ?)", pages)
        counts.add_days(db, self._days)
        self._days.clear()
        self._pages.clear()


def _is_whole(line: str, reader: Reader) -> bool:
    return bool(line) and (line.count('"') - line.count('\\"')) % 2 == 0 and reader.hit(line) is not None


def _first_day(file: LogFile) -> int:
    reader = Reader()
    for line in next(file.blocks(), "").split("\n", 100)[:100]:
        reader.directive(line)
        if line and (hit := reader.hit(line)):
            return hit[3]
    return 0
