"""The tutorial's commands, taken from its page, print what the page shows."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support.commands import SCENTHOUND

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "tutorial.md").read_text()
#: What a reader has installed, as this test's Python.
SHELL = f"""set -e
scenthound() {{ {shlex.join(SCENTHOUND)} "$@"; }}
python3() {{ {shlex.quote(sys.executable)} -u "$@"; }}
"""


def steps(port):
    """Each block of commands, with the lines of output that the page shows right after it."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```(?:\s+```text\n(.*?)```)?", PAGE.replace("8000", str(port)))
    return [(SHELL + commands, shown.splitlines()) for commands, shown in blocks]


def pattern(shown):
    """Times, dates and fractions vary, as does the number of URLs that were not chosen."""
    varying = r"…|\s*-?\d+\.\d+|\d{4}-\d\d-\d\d|\d+(?= still queued)"
    return "(?m)^" + ".*".join(map(re.escape, re.split(varying, shown))) + "$"


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_tutorial_works_as_it_says(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (serving, _), *others = steps(port)
    piped = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        server = subprocess.Popen(
            ["bash", "-c", serving], stderr=subprocess.DEVNULL, start_new_session=True, **piped
        )
        stack.enter_context(server)
        stack.callback(os.killpg, server.pid, signal.SIGTERM)
        assert server.stdout.readline().startswith("Serving HTTP")
        assert f"site of {len(list(tmp_path.glob('site/**/*.html')))} pages" in PAGE
        on_bees = {f"http://127.0.0.1:{port}/bees/{path.name}" for path in tmp_path.glob("site/bees/*")}

        for commands, shown in others:
            done = subprocess.run(
                ["bash", "-c", commands], input="q\n", stderr=subprocess.STDOUT, timeout=150, **piped
            )
            assert done.returncode == 0, done.stdout
            assert not [line for line in shown if not re.search(pattern(line), done.stdout)], done.stdout

    assert {row["url"] for row in rows(tmp_path / "bees.jsonl")} == on_bees
    first, night = map(rows, sorted((tmp_path / "updates").iterdir()))
    assert {row["url"] for row in first} == on_bees
    changes = {row["op"]: row for row in night}
    assert "Swarms came early" in changes["upsert"]["text"] and changes["delete"]["url"].endswith("/wax.html")
