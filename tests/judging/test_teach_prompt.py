"""`scenthound teach` in a real terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import termios

import scenthound
from tests.judging.building import night
from tests.judging.taught import jaguars, sections
from tests.store.building import page
from tests.support.commands import SCENTHOUND


class Terminal:
    """Runs the command on a pseudo-terminal."""

    def __init__(self, *words):
        self.ours, self.theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = subprocess.Popen([*SCENTHOUND, "teach", *map(str, words)], **streams)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    def press(self, keys="", until="[q]uit: "):
        os.write(self.ours, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self.ours], [], [], 60)[0], shown
            shown += os.read(self.ours, 4096)
        return re.sub(r"\x1b\[[01]m", "", shown.decode())


def asked(shown):
    return re.search(r"http://\S+", shown)[0]


def test_keys_answer_skip_and_undo_and_a_kill_loses_nothing(tmp_path):
    crawl = scenthound.open(jaguars(tmp_path))
    with Terminal(tmp_path) as terminal:
        first = terminal.press()
        assert "jaguar" in first and "The corpus has 20 of 30 pages" in first
        assert "nothing to undo" in terminal.press("u")
        assert asked(terminal.press("\x1bOS x\nS")) != asked(first)  # F4 ends in an S
        assert asked(terminal.press("u")) == asked(first)
        assert len(terminal.press("m")) > 500
        terminal.press("n" if "cats" in asked(first) else "y")
        shown = terminal.press("u")
        assert asked(shown) == asked(first) and "The corpus has 20:" in shown and not crawl.answers()
        for _ in range(8):
            shown += (
                last := terminal.press("y" if "/cats/" in asked(shown.rpartition("\n\r\n")[2]) else "n")
            )
        assert "9. " in last and re.search(r"- cars \d", shown)
    assert len(crawl.answers()) == 8 and sections(crawl.corpus()) == {"cats": 10}


def test_a_page_cannot_drive_the_terminal_and_ctrl_c_restores_it(tmp_path):
    night(tmp_path, 0, page("a", "words \x1b]0;x\x07 words", title="words \x1b[2J"), judged=False)
    with Terminal(tmp_path, "--random") as terminal:
        before = termios.tcgetattr(terminal.theirs)
        shown = terminal.press() + terminal.press("m") + terminal.press("n")
        assert "\x1b" not in shown and "Precision: about 0%" in shown and "No page is left" in shown
        assert termios.tcgetattr(terminal.theirs) != before
        terminal.process.send_signal(signal.SIGINT)
        terminal.press(until="1 answer in all: 0 yes and 1 no")
        assert terminal.process.wait(60) == 0 and termios.tcgetattr(terminal.theirs) == before
