#!/usr/bin/env python3
"""Set up an environment in .venv, then run Scenthound or its tests. It needs nothing but Python.

python3 run.py COMMAND ...    the same as `scenthound COMMAND ...`
python3 run.py test ...       the tests; further words go to pytest
python3 run.py setup          only install what the tests need

SCENTHOUND_VENV names another folder for the environment, such as one for each Python.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("SCENTHOUND_VENV") or ROOT / ".venv").absolute()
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
#: For each extra: the words that need it.
EXTRAS = {"semantic": "--semantic", "render": "--render[ =](?:auto|always)|--browser", "s3": r"\S*s3://\S*"}
TEST_PROGRAMS = {"redis-server": "Redis", "chromium": "browser"}


def say(text: str) -> None:
    print(f"run.py: {text}", file=sys.stderr, flush=True)


def succeeds(*command: str | Path) -> bool:
    """Standard output is kept for the command that the user asked for."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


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
    options = ["--quiet", "--disable-pip-version-check"]
    if not os.environ.get("PYTHONDONTWRITEBYTECODE"):
        # Compiling takes pip most of its time, and Python does it anyway for the few modules that are used.
        options.append("--no-compile")
    if not succeeds(BIN / "python", "-m", "pip", "install", *options, *pip_words):
        sys.exit("run.py: pip could not install them; its message is above")
    stamp.write_text(digest)


def set_up(testing: bool, extras: Sequence[str] = ()) -> None:
    with locked(VENV / "lock"):
        if not (BIN / "pip").exists() and not succeeds(sys.executable, "-m", "venv", VENV):
            sys.exit(
                "run.py: this Python cannot make environments; on Debian or Ubuntu, install python3-venv"
            )
        # The pins are complete, so pip has nothing to resolve.
        install("crawler's", "--no-deps", "-r", ROOT / "requirements.txt", "-e", ROOT)
        if testing:
            install("tests'", "--no-deps", "-r", ROOT / "requirements-dev.txt")
        for extra in extras:
            install(extra, "-c", ROOT / "requirements-dev.txt", "-e", f"{ROOT}[{extra}]")


def extras_for(words: list[str]) -> list[str]:
    """The extras that a command needs."""
    line = " ".join(["", *words, ""])
    by_flag = [extra for extra, asking in EXTRAS.items() if re.search(rf" (?:{asking})[ =]", line)]
    return ["mcp", *by_flag] if words[:1] == ["mcp"] else by_flag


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


def missing_programs() -> list[str]:
    return [program for program in TEST_PROGRAMS if not shutil.which(program)]


def set_up_tests() -> list[str]:
    """Install the tests' packages and programs side by side. Return what has to be skipped, and why."""
    # Tests start hundreds of processes, and each would compile its modules anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ThreadPoolExecutor() as threads:
        packages = threads.submit(set_up, testing=True)
        with locked(ROOT / ".venv" / "programs.lock"):  # a package manager refuses to run twice at once
            install_programs(missing_programs())
        packages.result()
    missing = [f"{TEST_PROGRAMS[program]} tests: no {program}" for program in missing_programs()]
    if missing and os.environ.get("CI"):
        sys.exit(f"run.py: CI must run the {'; and the '.join(missing)} could be installed")
    return missing


def test(words: list[str]) -> int:
    missing = set_up_tests()
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    # Many tests wait on servers and child processes, so more of them than cores run at once.
    processes = min(8, (os.cpu_count() or 1) + 1)
    # A file's tests stay together, so its fixtures are made once. tests/conftest.py orders the files.
    spread = ["-n", str(processes), "--dist", "loadfile", "--no-loadscope-reorder"]
    exit_code = subprocess.call([BIN / "python", "-m", "pytest", *spread, *words], cwd=ROOT)
    for skipped in missing:
        say(f"{'!' * 20} SKIPPED the {skipped} is on PATH {'!' * 20}")
    return exit_code


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("run.py: Scenthound needs Python 3.11 or later")
    if words[:1] == ["test"]:
        return test(words[1:])
    if words == ["setup"]:
        for skipped in set_up_tests():
            say(f"will skip the {skipped} is on PATH")
        return 0
    set_up(testing=False, extras=extras_for(words))
    os.environ["SCENTHOUND_PROGRAM"] = f"python3 {sys.argv[0]}"
    return os.execv(BIN / "python", [str(BIN / "python"), "-P", "-m", "scenthound", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
