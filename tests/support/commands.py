"""Run the product as a user does."""

import json
import subprocess
import sys

SCENTHOUND = [sys.executable, "-m", "scenthound"]


def scenthound(*words, expect=0, **keywords):
    done = subprocess.run(
        [*SCENTHOUND, *map(str, words)], capture_output=True, text=True, timeout=150, **keywords
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def crawl(out, *words, **keywords):
    return scenthound("crawl", "--out", out, "--delay", 0, *words, **keywords)


def exported(*words):
    return [json.loads(line) for line in scenthound("export", *words).stdout.split("\n") if line]
