#!/usr/bin/env python3
"""Set up an environment in .venv, then run Scenthound or its tests. It needs nothing but Python.

python3 run.py COMMAND ...    the same as `scenthound COMMAND ...`
python3 run.py test ...       the tests; further words go to pytest
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"

#: For each package manager: how it installs without asking, and the package of each program.
MANAGERS = {
    "apt-get": (
        ["install", "-y", "--no-install-recommends"],
        {"redis-server": "redis-server", "chromium": "chromium"},
    ),
    "dnf": (["install", "-y"], {"redis-server": "redis"}),
    "apk": (["add"], {"redis-server": "redis", "chromium": "chromium"}),
    "brew": (["install"], {"redis-server": "redis"}),
}
TEST_PROGRAMS = {"redis-server": "Redis", "chromium": "browser"}


def say(text: str) -> None:
    print(f"run.py: {text}", file=sys.stderr, flush=True)


def succeeds(*command: str | Path) -> bool:
    """Standard output is kept for the command that the user asked for."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def install(part: str, *pip_words: str | Path) -> None:
    """Install one part of the environment, unless it is there as the project's files now ask for it."""
    pins = b"".join(
        path.read_bytes() for path in (ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt")))
    )
    digest = hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{part}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    say(f"installing the {part} packages into {VENV}; this happens once")
    if not succeeds(
        BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pip_words
    ):
        sys.exit("run.py: pip could not install them; its message is above")
    stamp.write_text(digest)


def set_up(testing: bool, semantic: bool) -> None:
    VENV.mkdir(exist_ok=True)
    with open(VENV / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (BIN / "pip").exists() and not succeeds(sys.executable, "-m", "venv", VENV):
            sys.exit(
                "run.py: this Python cannot make environments; on Debian or Ubuntu, install python3-venv"
            )
        install("crawler's", "-r", ROOT / "requirements.txt", "-e", ROOT)
        if testing:
            install("tests'", "-r", ROOT / "requirements-dev.txt")
        elif semantic:
            install("semantic", "-c", ROOT / "requirements-dev.txt", "-e", f"{ROOT}[semantic]")


def install_programs(programs: list[str]) -> None:
    manager = next((name for name in MANAGERS if shutil.which(name)), None)
    if manager is None:
        return
    words, packages = MANAGERS[manager]
    wanted = [packages[program] for program in programs if program in packages]
    as_root = [] if os.geteuid() == 0 or manager == "brew" else ["sudo", "-n"]
    if not wanted or (as_root and not (shutil.which("sudo") and succeeds(*as_root, "true"))):
        return
    say(f"installing {' and '.join(wanted)} with {manager}, for the tests")
    if manager == "apt-get":
        as_root += ["env", "DEBIAN_FRONTEND=noninteractive"]
        succeeds(*as_root, manager, "update", "-qq")
    for package in wanted:
        succeeds(*as_root, manager, *words, package)


def test(words: list[str]) -> int:
    install_programs([program for program in TEST_PROGRAMS if not shutil.which(program)])
    missing = [
        f"{kind} tests: no {program}" for program, kind in TEST_PROGRAMS.items() if not shutil.which(program)
    ]
    if missing and os.environ.get("CI"):
        sys.exit(f"run.py: CI must run the {'; and the '.join(missing)} could be installed")
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    # Many tests wait on servers and child processes, so more of them than cores run at once.
    processes = min(8, (os.cpu_count() or 1) + 1)
    exit_code = subprocess.call([BIN / "python", "-m", "pytest", "-n", str(processes), *words], cwd=ROOT)
    for skipped in missing:
        say(f"{'!' * 20} SKIPPED the {skipped} is on PATH {'!' * 20}")
    return exit_code


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("run.py: Scenthound needs Python 3.11 or later")
    testing = words[:1] == ["test"]
    set_up(testing, "--semantic" in words)
    if testing:
        return test(words[1:])
    os.environ["SCENTHOUND_PROGRAM"] = f"python3 {sys.argv[0]}"
    return os.execv(BIN / "python", [str(BIN / "python"), "-P", "-m", "scenthound", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
