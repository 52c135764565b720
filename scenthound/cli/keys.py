"""Read single keys from a terminal, or a key a line from anything else."""

import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

#: What arrows and function keys send. Their last letters must not count as keys.
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.|.)?")


@contextmanager
def reading_keys() -> Iterator[Iterator[str]]:
    """The keys in lower case, until the input ends. The terminal is left as it was found."""
    if not sys.stdin.isatty():
        yield (line.strip().lower()[:1] for line in sys.stdin)
        return
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    handlers = {
        # After Ctrl-Z and `fg`, the shell has left the terminal waiting for whole lines.
        signal.SIGCONT: signal.signal(signal.SIGCONT, lambda *_: tty.setcbreak(terminal, termios.TCSANOW)),
        signal.SIGTERM: signal.signal(signal.SIGTERM, signal.default_int_handler),
    }
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        yield _typed(terminal)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def _typed(terminal: int) -> Iterator[str]:
    while typed := os.read(terminal, 1024).decode(errors="ignore"):
        keys, ended, _ = _SEQUENCE.sub("", typed).lower().partition("\x04")
        yield from keys
        if ended:
            return
